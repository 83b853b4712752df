-- Follows version_1.sql, and makes its study one of a GPU kernel as the second schema stores it.
ALTER TABLE studies ADD COLUMN bytes REAL;
ALTER TABLE studies ADD COLUMN gpu TEXT NOT NULL DEFAULT '';
ALTER TABLE artefacts ADD COLUMN unit TEXT NOT NULL DEFAULT '';
UPDATE studies SET bytes = 768, gpu = '{"architecture":90,"compute_units":132,"has_f64":true,"is_processor":false,
  "language":"cuda","most_block":[1024,1024,64],"most_buffer_bytes":1000,"most_grid":[2147483647,65535,65535],
  "most_threads":1024,"rated_bytes_per_s":3e12,"shared_bytes":232448,"vector_bytes":16}';
UPDATE artefacts SET source = '__global__ void f() {}', unit = '{"flags":["-DA"],"language":"cuda",
  "launches":[{"block":[32,4,1],"grid":[7,1,1],"kernel":"f","shared_bytes":64,"operands":[
  {"buffer":2,"bytes":[],"kind":"buffer","type":"f16"},{"buffer":0,"bytes":[255,0],"kind":"scalar","type":"i16"}]}],
  "scratch_bytes":[256]}';
PRAGMA user_version = 2;
