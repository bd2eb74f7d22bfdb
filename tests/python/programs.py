"""Programs that several files of tests share."""

import numpy as np

# A field for each way that a plan can store one.
LAYOUTS = """
program layouts;
parameter width = 37;
parameter height = 5;
parameter rate: f32 = 0.5;
grid cells[width, height] of
  alive: bool;
  phase: u3;
  spin: int;
end
grid plate[width, height] of
  heat: f32;
  flow: f64[2][3];
  tally: int;
  wide: i32;
  clock: int;
end
init do
  foreach cells do alive <= chance(0.4); phase <= random(8); spin <= chance(0.5) ? 1 : -1; end
  foreach plate do
    heat <= x + y / 4;
    for i in 0..1 do for j in 0..2 do flow[i][j] <= x * i + y * j; end end
    tally <= (x + y) % 5;
    wide <= 70000 * x;
  end
end
step do
  foreach cells do
    alive <= self[1, 0].alive != (phase == 2);
    phase <= self[0, 1].phase + 1;
    spin <= alive ? -spin : self[-1, 0].spin;
  end
  foreach plate do
    heat <= rate * (heat + self[1, 0].heat) + f32(flow[1][2]);
    flow[0][1] <= flow[0][1] + self[0, -1].flow[1][0];
    tally <= (tally + self[1, 1].tally) % 5;
    wide <= min(self[1, 0].wide + 1, 5000000);
    clock <= clock + 1;
  end
end
observe total = sum(c in plate: c.tally + c.wide + c.clock) + sum(c in cells: c.spin + c.phase);
"""

# Its counter has a range that depends on the state, which a plan relies on.
EPIDEMIC = """
program epidemic;
parameter width = 70;
parameter height = 9;
grid land[width, height] of
  state: int;
  days: int;
end
init do foreach land do state <= chance(0.1) ? 1 : 0; end end
step do
  foreach land do
    if state == 0 then
      if count(c in moore: c.state == 1) > 0 and chance(0.3) then state <= 1; days <= 0; end
    elif state == 1 then
      days <= days + 1;
      if days == 5 then state <= 2; end
    end
  end
end
"""

HALVING = """
program halving;
parameter width = 4096;
parameter height = 256;
grid plane[width, height] of u: f32 = 1e-37; end
step do foreach plane do u <= self[1, 0].u / 2; end end
observe total = sum(c in plane: c.u);
"""


def assert_same_fields(one, other):
    for name in one.fields:
        np.testing.assert_array_equal(one.fields[name], other.fields[name], err_msg=name)


def assert_columns_equal(table, texts):
    assert list(table) == list(texts)
    for name, column in table.items():
        np.testing.assert_array_equal(column, np.array(texts[name]).astype(column.dtype), err_msg=name)


def other_values(field, generator):
    """Random ones that every field of LAYOUTS can hold."""
    if field.dtype.kind == "f":
        return generator.normal(size=field.shape).astype(field.dtype)
    return generator.permutation(field.ravel()).reshape(field.shape)
