// The variants A, B and C of Pavlech and Seckar, from their description: trial points and each thread's best
// point are in global memory, and a second kernel picks the winners. The variants differ in how many threads
// serve an individual, and how many individuals a launch serves. The paper has no rule for the bounds, so
// this is gcac's. `dimensions`, `reach` and `cost` are defined before this text.

#include "tools/gcac-benchmark/xorwow.cu"

constexpr int steps = 27;
constexpr float step_length = 0.11f, prt = 0.8f;

// An individual's coordinates, and then its cost.
struct Row {
  __device__ float& operator[](int i) const { return first[i * stride]; }
  float* first;
  long long stride;
};

// The paper's rows are contiguous. Interleaving them is our own improvement, which lets accesses coalesce.
struct Rows {
  __device__ Row operator[](long long row) const {
    return interleaved ? Row{values + row, count} : Row{values + row * (dimensions + 1), 1};
  }
  float* values;
  int count;
  bool interleaved;
};

__device__ float dejong(Row x) {
  float sum = 0;
  for (int i = 0; i < dimensions; ++i) sum += x[i] * x[i];
  return sum;
}

__device__ float schwefel(Row x) {
  float sum = 0;
  for (int i = 0; i < dimensions; ++i) sum -= x[i] * sinf(sqrtf(fabsf(x[i])));
  return sum;
}

__device__ float griewank(Row x) {
  float product = 1;
  for (int i = 0; i < dimensions; ++i) product *= cosf(x[i] * rsqrtf(float(i + 1)));
  return dejong(x) / 4000 - product + 1;
}

__device__ float within_reach(float x) { return fminf(fmaxf(x, -reach), reach); }

__device__ void copy_row(Row from, Row to) {
  for (int i = 0; i <= dimensions; ++i) to[i] = from[i];
}

extern "C" __global__ void scatter(Rows population, int seed) {
  Xorwow random(seed, blockIdx.x, ~0u);
  const Row row = population[blockIdx.x];
  for (int i = 0; i < dimensions; ++i) row[i] = (2 * random.uniform() - 1) * reach;
  row[dimensions] = cost(row);
}

// `shares` threads serve each individual from `first` on, and divide its targets among them.
extern "C" __global__ void travel(Rows population, Rows trials, Rows bests, int first, int shares, int seed,
                                  int migration) {
  const int thread = blockIdx.x * blockDim.x + threadIdx.x, active = first + thread / shares;
  if (thread >= bests.count) return;
  const Row start = population[active], trial = trials[thread], best = bests[thread];
  copy_row(start, best);
  for (int other = thread % shares; other < population.count; other += shares) {
    if (other == active) continue;
    const Row target = population[other];
    const Xorwow journey(seed, active * population.count + other, migration);
    for (int step = 1; step <= steps; ++step) {
      Xorwow random = journey;  // Drawn again, because the paper's memory has no room for a PRT vector.
      for (int i = 0; i < dimensions; ++i) {
        const float x = start[i] + (target[i] - start[i]) * (random.uniform() < prt ? step * step_length : 0);
        trial[i] = within_reach(2 * within_reach(x) - x);
      }
      trial[dimensions] = cost(trial);
      if (trial[dimensions] < best[dimensions]) copy_row(trial, best);
    }
  }
}

// A warp an individual.
extern "C" __global__ void pick(Rows bests, Rows next, int first, int shares) {
  const auto better = [&](int a, int b) { return bests[b][dimensions] < bests[a][dimensions] ? b : a; };
  int winner = blockIdx.x * shares;
  for (int share = threadIdx.x; share < shares; share += 32)
    winner = better(winner, blockIdx.x * shares + share);
  for (int distance = 16; distance > 0; distance /= 2)
    winner = better(winner, __shfl_xor_sync(~0u, winner, distance));
  winner = __shfl_sync(~0u, winner, 0);
  for (int i = threadIdx.x; i <= dimensions; i += 32) next[first + blockIdx.x][i] = bests[winner][i];
}
