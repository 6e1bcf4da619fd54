-- Times are seconds since 1970. Boxes are fractions of the picture. Lists are JSON.
CREATE TABLE incidents (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    token TEXT NOT NULL,
    camera TEXT NOT NULL,
    label TEXT NOT NULL,
    score REAL NOT NULL,
    box TEXT NOT NULL,
    size TEXT NOT NULL,
    start REAL NOT NULL,
    alarm REAL NOT NULL,
    lead INTEGER NOT NULL,
    cleared REAL,
    drill INTEGER NOT NULL,
    told TEXT NOT NULL,
    extent REAL NOT NULL,
    acknowledged_by TEXT,
    verdict TEXT,
    note TEXT NOT NULL,
    frame_boxes TEXT NOT NULL,
    evidence TEXT NOT NULL,
    bytes INTEGER
);
-- Every search reads this alone, which is a fiftieth of the table.
CREATE INDEX incidents_digest ON incidents (id, camera, label, verdict, alarm, cleared, bytes, token);
CREATE INDEX incidents_open ON incidents (id) WHERE cleared IS NULL;

CREATE TABLE events (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    time REAL NOT NULL,
    incident INTEGER,
    body TEXT NOT NULL
);
CREATE INDEX events_by_time ON events (time);
CREATE INDEX events_by_incident ON events (incident);

CREATE TABLE outbox (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    notifier TEXT NOT NULL,
    token TEXT,
    body TEXT NOT NULL
);

-- What holds for a camera until it is changed: its id is the kind, a colon and the camera's name.
CREATE TABLE states (
    id TEXT PRIMARY KEY,
    body TEXT NOT NULL
);
