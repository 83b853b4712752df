-- A small library as release 0.1 made it. Every later release must open it, so never edit this file.
PRAGMA application_id = 1382311788;
PRAGMA user_version = 1;
CREATE TABLE spaces (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  knobs TEXT NOT NULL UNIQUE -- JSON: [{name, values, help}]
);
CREATE TABLE studies (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  parent INTEGER REFERENCES studies,
  created_unix_s REAL NOT NULL,
  task TEXT NOT NULL,
  title TEXT NOT NULL,
  flops REAL,
  device TEXT NOT NULL,
  device_model TEXT NOT NULL,
  isa TEXT NOT NULL,
  threads INTEGER NOT NULL,
  l1_bytes INTEGER NOT NULL,
  l2_bytes INTEGER NOT NULL,
  l3_bytes INTEGER NOT NULL,
  generator TEXT NOT NULL,
  space INTEGER NOT NULL REFERENCES spaces,
  space_size REAL NOT NULL,
  space_size_exact INTEGER NOT NULL,
  strategy TEXT NOT NULL,
  seed INTEGER NOT NULL, -- The bits of an unsigned number.
  jobs INTEGER NOT NULL,
  objective TEXT NOT NULL,
  number INTEGER NOT NULL,
  repeat INTEGER NOT NULL,
  min_repeat_ms REAL NOT NULL,
  flush_cache INTEGER NOT NULL,
  timeout_s REAL NOT NULL,
  build_timeout_s REAL NOT NULL,
  recorded INTEGER NOT NULL,
  request TEXT NOT NULL DEFAULT 'run',
  trials INTEGER NOT NULL DEFAULT 0,
  ok INTEGER NOT NULL DEFAULT 0,
  budget_trials INTEGER,
  budget_time_s REAL,
  budget_early_stop INTEGER,
  state TEXT NOT NULL DEFAULT 'running',
  message TEXT NOT NULL DEFAULT '',
  answer_check TEXT NOT NULL DEFAULT '',
  peak_gflops REAL,
  vendor TEXT NOT NULL DEFAULT '',
  vendor_time_s REAL,
  wall_s REAL NOT NULL DEFAULT 0,
  best_trial INTEGER,
  best_config TEXT,
  best_time_s REAL,
  best_ci_s REAL,
  best_raced INTEGER,
  best_vendor_time_s REAL,
  options TEXT NOT NULL DEFAULT '{}', -- JSON: {name: text}
  transfer INTEGER NOT NULL DEFAULT 1,
  model TEXT NOT NULL DEFAULT '',
  fingerprint TEXT NOT NULL DEFAULT '',
  kernel TEXT NOT NULL DEFAULT '',
  narrowing TEXT NOT NULL DEFAULT '[]', -- JSON: [[knob, [position]]]
  more_trials INTEGER,
  more_time_s REAL
);
CREATE INDEX studies_by_task ON studies (task, device);
CREATE TABLE trials (
  study INTEGER NOT NULL REFERENCES studies ON DELETE CASCADE,
  number INTEGER NOT NULL,
  config TEXT NOT NULL, -- JSON: for each knob, the position of its value.
  status TEXT NOT NULL,
  time_s REAL,
  ci_s REAL,
  samples_s BLOB NOT NULL, -- Little-endian doubles.
  metrics TEXT, -- JSON: {name: number}
  log TEXT NOT NULL,
  worker TEXT NOT NULL,
  propose_s REAL NOT NULL,
  build_s REAL NOT NULL,
  check_s REAL NOT NULL,
  measure_s REAL NOT NULL,
  wall_s REAL NOT NULL,
  PRIMARY KEY (study, number)
) WITHOUT ROWID;
CREATE TABLE queue (
  id INTEGER PRIMARY KEY,
  study INTEGER NOT NULL REFERENCES studies ON DELETE CASCADE,
  config TEXT NOT NULL,
  UNIQUE (study, config)
);
CREATE TABLE artefacts (
  study INTEGER PRIMARY KEY REFERENCES studies ON DELETE CASCADE,
  isa TEXT NOT NULL,
  object BLOB NOT NULL,
  source TEXT NOT NULL
);
INSERT INTO spaces VALUES (1,
  '[{"help":"Rows","name":"mr","values":[2,4]},{"help":"What to pack","name":"pack","values":["none","both"]}]');
INSERT INTO studies VALUES (1, NULL, 1700000000.5, 'matmul m=8 n=8 k=8 dtype=f32', 'matmul 8×8×8 f32', 1024.0,
  'cpu', 'A processor', 'avx2', 2, 32768, 524288, 8388608, 'an-old-generator', 1, 4.0, 1, 'grid', 7, 0, 'time',
  0, 0, 0.0, 0, 10.0, 30.0, 0, 'run', 2, 1, 2, NULL, NULL, 'done', 'the trial budget is spent',
  'Every element is checked.', 90.0, 'OpenBLAS', 0.5, 12.0, 1, '[1,1]', 0.375, 0.125, 1, 0.5,
  '{}', 1, '', '', '', '[]', NULL, NULL);
INSERT INTO trials VALUES (1, 1, '[1,1]', 'ok', 0.375, 0.125, X'000000000000E03F000000000000D03F',
  '{"bytes":64.0}', '', 'local', 0.001, 0.01, 0.5, 0.75, 1.5);
INSERT INTO trials VALUES (1, 2, '[0,0]', 'run_timeout', NULL, NULL, X'', NULL, '=no end, after "10 s"',
  'local', 0.001, 0.01, 10.0, 0.0, 11.6);
INSERT INTO artefacts VALUES (1, 'avx2', X'7F454C46', 'ret void');
