#pragma once

constexpr short steps[] = {-1, 10, 100};

constexpr short step_at(int index) { return steps[index]; }
