#pragma once

#include <algorithm>

// It ends the process on a CPU if `divisor` is 0.
inline int quotient(int dividend, int divisor) { return dividend / divisor; }

// ptxas would make one instruction of each pair of comparisons, and lose a sign.
inline int greatest(int a, int b, int c) { return std::max(std::max(-a, b), c); }

inline int least(int a, int b, int c) {
  const int first = -a < b ? -a : b;
  return first < -c ? first : -c;
}

constexpr int weights[] = {7, 100};

inline int weight(int a, int b) { return weights[a < b]; }

// Each cell must have an array of its own.
inline int tally(int first, int second) {
  int counts[4] = {};
  counts[first & 3] += 1;
  counts[second & 3] += 10;
  return counts[(first + second) & 3];
}
