// NetCDF files, as Python's netCDF4 reads and writes them.

#include "runtime/io/netcdf_writer.hpp"
#include "tests/run/calls.hpp"

using namespace gcac;
using namespace gcac::testing;

namespace {

class NetcdfCalls : public Calls {
 public:
  NetcdfCalls() {
    write("map.rule",
          "program map; parameter width = 1; parameter height = 1; grid g[width, height] of h: f64; end step "
          "do end");
  }

  void netcdf(const std::string& script) const {
    python(R"(
from netCDF4 import Dataset
def load(name):
    with Dataset(name) as file:
        return {key: np.ma.getdata(variable[...]).tolist() for key, variable in file.variables.items()}
def save(name, variables, format='NETCDF4'):
    with Dataset(name, 'w', format=format) as file:
        for key, (dimensions, values, attributes) in variables.items():
            for dimension, length in zip(dimensions.split(), values.shape):
                if dimension not in file.dimensions:
                    file.createDimension(dimension, None if dimension == 'record' else length)
            variable = file.createVariable(key, values.dtype, dimensions.split(), fill_value=attributes.pop('_FillValue', None))
            variable[...] = values
            variable.setncatts(attributes)
)" + script);
  }

  // The field of map.rule, as a table.
  std::string loaded(const std::string& arguments) const {
    csv("@map.rule --steps 0 -o @h.csv -i " + arguments);
    return read("h.csv");
  }
};

}  // namespace

TEST_CASE_METHOD(NetcdfCalls, "A NetCDF file holds the whole run") {
  write("rows.csv", csv("tests/run/walk.rule --steps 5 --every 2 --seed 9007199254740993 -p rate=0.25 -p "
                        "mood=wild -o @run.nc -o @{}.npz"));
  netcdf(R"(
file, rows = Dataset('run.nc'), np.genfromtxt('rows.csv', delimiter=',', names=True)
assert file['generation'][:].tolist() == [0, 2, 4, 5] and file['generation'].axis == 'T'
for frame, generation in enumerate([0, 2, 4, 5]):
    fields = np.load(f'{generation:06}.npz')
    assert fields.files == ['heat', 'board.on', 'marks', 'line.on']
    for name in fields.files:
        assert np.array_equal(file[name][frame], fields[name]), name
        assert file[name].dtype.str[1:] in ('i1', 'i2', 'i4', 'f4', 'f8'), 'ParaView reads no others'
assert file['marks'].dimensions == ('generation', 'y', 'x', 'marks_0')
assert file['line.on'].dimensions == ('generation', 'line_x')
for name, column in (('total', 'total'), ('observe.heat', 'heat'), ('observe.marks', 'marks')):
    assert file[name][:].tolist() == rows[column].tolist()
assert [file[name][...] for name in ('width', 'height', 'rate', 'mood')] == [5, 3, 0.25, 1]
assert file['mood'].flag_meanings == 'calm wild'
assert (file.seed, file.program) == (9007199254740993, 'walk') and 'something of each kind' in file.program_text
)");
}

TEST_CASE_METHOD(NetcdfCalls, "An f16 is saved as itself, or as f32 where the format has none") {
  write("h.rule", "program h; grid g[3, 2] of u: f16; end step do foreach g do u <= u / 3; end end");
  python(
      "np.save('in.npy', [[0.1, -7, 1e-6], [np.nan, np.inf, 65519]]); np.save('big.npy', np.full((2, 3), "
      "65520))");
  csv("@h.rule -i @in.npy --steps 1 --checkpoint @h.npz");
  csv("@h.rule --resume @h.npz --steps 2 --backend cpu -o @u.npy -o @u.nc -o @u.vti -o @u.csv");
  check_refusal("@h.rule -i @big.npy", Status::BadInput, "does not fit field g.u, which is f16");
  netcdf(R"(
import base64
from xml.etree import ElementTree
want = np.load('in.npy').astype('f2')
for step in range(2):
    want = (want.astype('f4') / np.float32(3)).astype('f2')
assert np.load('u.npy').tobytes() == want.tobytes()
vti = np.frombuffer(base64.b64decode(ElementTree.parse('u.vti').find('.//DataArray[@type="Float32"]').text), 'f4', offset=8)
for wide in np.ma.filled(Dataset('u.nc')['u'][0], np.nan), vti, np.loadtxt('u.csv', 'f4', delimiter=','):
    assert wide.dtype == 'f4' and np.array_equal(wide.ravel(), want.ravel(), equal_nan=True)
)");
}

TEST_CASE_METHOD(NetcdfCalls, "A NetCDF file holds the fields that are named, and by default only the end") {
  csv("tests/run/walk.rule --steps 3 -o marks,heat=@run.nc -o marks=@marks.npy");
  csv("tests/run/walk.rule --steps 3 --every 2 -o @{}.nc");
  netcdf(R"(
run = load('run.nc')
assert run['generation'] == [3] and run['marks'] == [np.load('marks.npy').tolist()] and 'board.on' not in run
assert load('000002.nc')['generation'] == [2] and load('000003.nc')['heat'] == run['heat']
)");
}

TEST_CASE_METHOD(NetcdfCalls, "Integers keep every bit, though they outgrow 32 in the middle of a run") {
  write("p.rule", R"(program p; grid g[3] of a: u8; n: int; b: i16; end
    init do foreach g do n <= x - 1; a <= 127 + x * 64; b <= x - 32768; end end
    step do foreach g do n <= n * 1048576 + 1; end end)");
  csv("@p.rule --steps 3 --every 1 -o @whole.nc");
  csv("@p.rule --steps 2 --every 1 -o @parts.nc --checkpoint @a.npz");
  csv("@p.rule --steps 3 --every 1 -o @parts.nc --resume @a.npz");
  csv("@p.rule --steps 0 -i n=@parts.nc -i b=@parts.nc -i a=@parts.nc -o @back.nc -o n=@n.csv");
  CHECK(read("n.csv") == "-1152920405094170623\n1099512676353\n1152922604119523329\n");
  netcdf(R"(
want = [[-1, 0, 1]]
for step in range(3):
    want.append([n * 2**20 + 1 for n in want[-1]])
assert load('whole.nc') == load('parts.nc') == {
    'n': want, 'a': [[127, 191, 255]] * 4, 'b': [[-32768, -32767, -32766]] * 4, 'generation': [0, 1, 2, 3]}
)");
}

TEST_CASE_METHOD(NetcdfCalls, "A NetCDF file holds array parameters") {
  write("p.rule",
        "program p; parameter k: f32[2][2] = [[1, 2], [3, 4.5]]; parameter on = true; grid g[2] of n: u8; "
        "end step do end");
  csv("@p.rule --steps 1 -o @a.nc");
  netcdf("run = load('a.nc'); assert run['k'] == [[1, 2], [3, 4.5]] and run['on'] == 1");
}

TEST_CASE_METHOD(NetcdfCalls, "Observations that failed are marked as missing") {
  io::NetcdfWriter writer(
      path("a.nc"), {.variables = {{"bins", io::Element::I64, {"bins_0"}, {2}}, {"mean", io::Element::F32}}});
  const std::int64_t bins[] = {3, 4};
  const float mean[] = {0.5};
  writer.begin_frame(0);
  writer.append(0, io::Element::I64, std::as_bytes(std::span(bins)));
  writer.append(1, io::Element::F32, std::as_bytes(std::span(mean)));
  writer.begin_frame(7);
  writer.append_missing(0);
  writer.append_missing(1);
  writer.commit();
  netcdf(R"(
file = Dataset('a.nc')
assert file['bins'][:].tolist() == [[3, 4], [None, None]] and file['mean'][0] == 0.5 and np.isnan(file['mean'][1])
)");
}

TEST_CASE_METHOD(NetcdfCalls, "A field of several blocks goes there and back") {
  python("np.save('h.npy', np.arange(1100 * 2001.0).reshape(1100, 2001))");
  csv("@map.rule --steps 0 -i @h.npy -o @a.nc");
  csv("@map.rule --steps 0 -i @a.nc -o @back.npy");
  netcdf(
      "assert np.array_equal(Dataset('a.nc')['h'][0], np.load('h.npy')) and "
      "np.array_equal(np.load('back.npy'), np.load('h.npy'))");
}

TEST_CASE_METHOD(NetcdfCalls, "Resuming continues a NetCDF file, and keeps one that it cannot continue") {
  const std::string run = "tests/run/walk.rule --every 2 ";
  csv(run + "--steps 9 -o @whole.nc");
  csv(run + "--steps 4 -o @a.nc -o @b.nc --checkpoint @a.npz");
  const std::string before = read("b.nc");
  csv(run + "--steps 9 -o @a.nc --resume @a.npz");
  csv(run + "--steps 6 -o @a.nc --resume @a.npz");
  csv(run + "--steps 6 -o @b.nc --resume @a.npz --change rate=0.75");
  CHECK(read("b.nc") == before);
  netcdf(R"(
assert load('a.nc') == load('whole.nc')
assert load('a.from-4.nc')['generation'] == [4, 6] and load('b.from-4.nc')['rate'] == 0.75
)");
}

TEST_CASE_METHOD(NetcdfCalls, "Each run of a sweep has one NetCDF file") {
  const Outcome outcome =
      call("run life --backend cpu --threads 4 --size 16x16 --steps 40 --every 1 --runs 12 -q -o @{}.nc");
  REQUIRE(outcome.status == 0);
  CHECK(outcome.err.empty());
  write("rows.csv", outcome.out);
  netcdf(R"(
rows = np.loadtxt('rows.csv', delimiter=',', skiprows=1).reshape(12, 41, -1)
for seed in range(12):
    run = load(f'seed-{seed}.nc')
    assert run['population'] == np.sum(run['alive'], axis=(1, 2)).tolist() == rows[seed, :, 2].tolist()
)");
}

TEST_CASE_METHOD(NetcdfCalls, "An interrupted run leaves a whole NetCDF file") {
  const Outcome outcome =
      shell(R"(mkfifo rows; gcac run walk.rule --backend interp --steps 1e9 --every 100 -o a.nc > rows &
    { read -r; read -r; read -r row; kill $!; echo "$row"; cat; } < rows > rows.csv; wait $!)");
  CHECK(outcome.status == int(Status::Interrupted));
  netcdf(
      "run = load('a.nc'); assert [run['generation'][-1], run['total'][-1]] == "
      "np.loadtxt(open('rows.csv').readlines()[-1:], "
      "delimiter=',')[:2].tolist()");
}

TEST_CASE_METHOD(NetcdfCalls, "A NetCDF file that cannot be written leaves the older one") {
  write("a.nc", "old");
  const Outcome outcome =
      shell("trap '' XFSZ; ulimit -f 100; gcac run life --backend interp --size 64x64 --every 1 -o a.nc");
  CHECK(outcome.status == int(Status::Machine));
  CHECK(contains(outcome.err, "cannot write a.nc"));
  CHECK(read("a.nc") == "old");
  CHECK(file_count() == 3);
}

TEST_CASE_METHOD(NetcdfCalls, "Only a NetCDF file needs libnetcdf") {
  CHECK(!contains(execute({"ldd", built("gcac"), built("gcac-standalone")}).out, "netcdf"));
  CHECK(shell("GCAC_NETCDF=./none.so gcac run walk.rule --backend interp --steps 1 -o a.npz").status == 0);
  const Outcome outcome =
      shell("GCAC_NETCDF=./none.so gcac run walk.rule --backend interp --steps 1 -o a.nc");
  CHECK(outcome.status == int(Status::Machine));
  CHECK(contains(outcome.err, "needs libnetcdf"));
  CHECK(outcome.out.empty());
}

TEST_CASE_METHOD(NetcdfCalls, "A NetCDF file's name is never a URL") {
  const Outcome outcome = shell(R"(mkdir file:; name='file://a\b#mode=nczarr,file&.nc'; echo 5,7 > h.csv
    gcac run map.rule --backend interp -i h.csv -o "$name" && test -f "$name" &&
    gcac run map.rule --backend interp -i "$name" -o back.csv)");
  CAPTURE(outcome.err);
  REQUIRE(outcome.status == 0);
  CHECK(read("back.csv") == "5,7\n");
}

TEST_CASE_METHOD(NetcdfCalls, "A NetCDF input is unpacked, and its missing values need a value") {
  const std::string format =
      GENERATE("NETCDF4", "NETCDF3_CLASSIC", "NETCDF3_64BIT_OFFSET", "NETCDF3_64BIT_DATA");
  netcdf("format = '" + format + "'" + R"(
save('a.nc', {
    'packed': ('y x', np.int16([[1, 5, -3]]), {'scale_factor': np.float32(0.1), 'add_offset': np.float32(0)}),
    'shifted': ('y x', np.int16([[1, 5, -3]]), {'_FillValue': 5, 'scale_factor': 0.5, 'add_offset': 100.0}),
    'unsigned': ('y x', np.int8([[1, -1, -127]]), {'_Unsigned': 'true', '_FillValue': -1}),
    'marked': ('y x', np.float32([[1, 1e20, 3]]), {'missing_value': np.float32(1e20)}),
    'nan': ('y x', np.float64([[1, np.nan, 3]]), {'_FillValue': np.nan}),
    'unwritten': ('y x', np.ma.masked_equal(np.float32([[1, 2, 3]]), 2), {}),
    'ranged': ('y x', np.int32([[1, -9999, 3]]), {'valid_range': np.int32([0, 10])}),
    'H': ('record y x', np.float32([[[1, 2, 3]], [[4, 5, 6]]]), {})}, format)
open('short.nc', 'wb').write(open('a.nc', 'rb').read()[:-12])
)");
  CHECK(loaded("@a.nc") == "4,5,6\n");
  CHECK(loaded("@a.nc:packed") == formatted("{},0.5,{}\n", double(0.1F), double(-0.3F)));
  CHECK(loaded("h=@a.nc:shifted --table empty=nan") == "100.5,nan,98.5\n");
  CHECK(loaded("@a.nc:unsigned --table @a.nc:empty=0") == "1,0,129\n");
  for (const char* variable : {"marked", "nan", "unwritten", "ranged"}) {
    check_refusal(formatted("@map.rule -i @a.nc:{}", variable), Status::BadInput,
                  formatted("a.nc:{}: error: the value at [0, 1] is marked as missing", variable));
    CHECK(loaded(formatted("@a.nc:{} --table empty=-1", variable)) == "1,-1,3\n");
  }
  check_refusal("@map.rule -i @short.nc", Status::BadInput, "short.nc: error: the file is");
}

TEST_CASE_METHOD(NetcdfCalls, "A map is loaded with north at the top") {
  netcdf(R"(
for name, rows, attributes in (('rising', [10, 20], {'units': 'degrees_north'}), ('falling', [20, 10], {'axis': 'Y'}), ('plain', [0, 1], {})):
    save(name + '.nc', {'y': ('y', np.float32(rows), {'bounds': 'edges', **attributes}), 'edges': ('y x', np.zeros((2, 2)), {}),
                        'height': ('y x', np.int16([[1, 2], [3, 4]]), {})})
)");
  CHECK(loaded("@rising.nc") == "3,4\n1,2\n");
  CHECK(loaded("@falling.nc") == "1,2\n3,4\n");
  CHECK(loaded("@plain.nc") == "1,2\n3,4\n");
}

TEST_CASE_METHOD(NetcdfCalls, "A bad NetCDF input is refused") {
  netcdf(R"(
save('two.nc', {'a': ('y x', np.ones((2, 2)), {}), 'b': ('y x', np.float32([[0, 1], [0.5, 1]]), {})})
with Dataset('huge.nc', 'w') as file:
    file.createVariable('h', 'f4', (file.createDimension('y', 10**9), file.createDimension('x', 10**9)), chunksizes=(10, 10))
)");
  write("text.nc", "1,2\n");
  check_refusal("@map.rule -i @two.nc", Status::BadInput, "two.nc:VARIABLE");
  check_refusal("@map.rule -i @two.nc:c", Status::BadInput, "no variable \"c\"; it has \"a\", \"b\"");
  check_refusal("life -i @two.nc:b", Status::BadInput, "two.nc:b: error: the value 0.5 at [1, 0]");
  check_refusal("@map.rule -i @two.nc:a -o @two.nc", Status::BadCall, "which this command reads");
  check_refusal("@map.rule -i @huge.nc", Status::BadInput, "limit of 2^40");
  check_refusal("@map.rule -i @text.nc", Status::BadInput, "text.nc: error:");
}
