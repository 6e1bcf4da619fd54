-- For finding events, and for renaming a camera.
ALTER TABLE events ADD COLUMN kind TEXT AS (json_extract(body, '$.event'));
ALTER TABLE events ADD COLUMN camera TEXT AS (json_extract(body, '$.camera'));
ALTER TABLE events ADD COLUMN person TEXT AS (json_extract(body, '$.by'));
CREATE INDEX events_by_kind ON events (kind, id, time);
CREATE INDEX events_by_camera ON events (camera, kind, id, time);
CREATE INDEX events_by_person ON events (person, kind, id, time) WHERE person IS NOT NULL;

-- The first answer. `acknowledged_by` is the one that stands.
ALTER TABLE incidents ADD COLUMN answered REAL;
ALTER TABLE incidents ADD COLUMN answered_by TEXT;
UPDATE incidents SET (answered, answered_by) = (
    SELECT time, person FROM events INDEXED BY events_by_incident
    WHERE incident = incidents.id AND kind = 'acknowledge' ORDER BY id LIMIT 1
) WHERE id IN (SELECT incident FROM events WHERE kind = 'acknowledge');
DROP INDEX incidents_digest;
CREATE INDEX incidents_digest ON incidents
    (id, camera, label, verdict, alarm, ended, bytes, token, drill, answered);

-- What each camera was doing, while the service ran: `watching`, or why not.
CREATE TABLE periods (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    camera TEXT NOT NULL,
    state TEXT NOT NULL,
    start REAL NOT NULL,
    end REAL NOT NULL,
    cause TEXT
);
CREATE INDEX periods_by_camera ON periods (camera, state, end, start);
CREATE INDEX periods_in_order ON periods (camera);
