// The sort that no bitonic network can beat, as a program that prints its milliseconds.
// CUB is made of headers, which only nvcc can compile.

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cub/device/device_radix_sort.cuh>
#include <random>
#include <vector>

// Its argument says which GPU.
int main(int, char** arguments) {
  cudaSetDevice(std::atoi(arguments[1]));
  constexpr int count = 1 << 26;
  std::vector<float> keys(count);
  std::minstd_rand random;
  for (float& key : keys) key = float(random() >> 7) * 0x1p-24f;
  float *in = nullptr, *out = nullptr;
  void* scratch = nullptr;
  std::size_t scratch_bytes = 0;
  const auto sort = [&] { cub::DeviceRadixSort::SortKeys(scratch, scratch_bytes, in, out, count); };
  cudaMalloc(&in, count * sizeof(float));
  cudaMalloc(&out, count * sizeof(float));
  cudaMemcpy(in, keys.data(), count * sizeof(float), cudaMemcpyHostToDevice);
  sort();  // With no scratch, this only tells how much is needed.
  cudaMalloc(&scratch, scratch_bytes);
  sort();
  const cudaError_t status = cudaMemcpy(keys.data(), out, count * sizeof(float), cudaMemcpyDeviceToHost);
  if (status != cudaSuccess || !std::is_sorted(keys.begin(), keys.end()) || keys.front() == keys.back()) {
    std::fprintf(stderr, "error: CUB's sort gave a wrong result (%s)\n", cudaGetErrorString(status));
    return 70;
  }
  cudaEvent_t start, stop;
  cudaEventCreate(&start);
  cudaEventCreate(&stop);
  std::vector<float> times(7);
  for (float& time : times) {
    cudaEventRecord(start);
    sort();
    cudaEventRecord(stop);
    cudaEventSynchronize(stop);
    cudaEventElapsedTime(&time, start, stop);
  }
  std::sort(times.begin(), times.end());
  std::printf("%g", times[times.size() / 2]);
}
