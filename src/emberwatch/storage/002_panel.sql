-- An incident's sight and its answer are kept apart. It is over once it has `ended`.
ALTER TABLE incidents ADD COLUMN sight TEXT NOT NULL DEFAULT 'seen';
ALTER TABLE incidents ADD COLUMN ended REAL;
ALTER TABLE incidents ADD COLUMN revision INTEGER NOT NULL DEFAULT 1;
ALTER TABLE incidents ADD COLUMN progress TEXT NOT NULL DEFAULT '{}';
ALTER TABLE incidents ADD COLUMN memory TEXT NOT NULL DEFAULT '{}';

-- What had cleared was over, and does not come back to be answered.
UPDATE incidents SET ended = cleared, sight = 'no_longer_seen' WHERE cleared IS NOT NULL;
UPDATE incidents SET sight = 'unknown' WHERE id IN
    (SELECT incident FROM events WHERE json_extract(body, '$.event') = 'close');
UPDATE incidents SET ended = alarm, cleared = alarm WHERE drill AND cleared IS NULL;
-- The steady clock starts out at the wall clock's time.
UPDATE incidents SET progress = json_object(
    'unanswered_since', alarm,
    'reminded_at', CAST(strftime('%s') AS REAL),
    'acknowledged_at', CAST(strftime('%s') AS REAL),
    'silenced', json(iif(told = '[]' AND id IN
        (SELECT incident FROM events WHERE json_extract(body, '$.silenced')), 'true', 'false')),
    'extents', json_object(label, extent),
    'flames', json(iif(label = 'fire', json_array(json(box)), '[]'))
) WHERE ended IS NULL;
ALTER TABLE incidents DROP COLUMN extent;

DROP INDEX incidents_digest;
DROP INDEX incidents_open;
CREATE INDEX incidents_digest ON incidents (id, camera, label, verdict, alarm, ended, bytes, token);
CREATE INDEX incidents_open ON incidents (id) WHERE ended IS NULL;

-- Snoozes and faults become part of the panel's one row.
INSERT INTO states VALUES ('panel', json_object(
    'snoozes', (
        SELECT json_group_object(substr(id, 8), min(
            json_extract(body, '$.until'), strftime('%s') + json_extract(body, '$.seconds')
        )) FROM states WHERE id GLOB 'snooze:*' AND body != '{}'
    ),
    'faults', (
        SELECT json_group_object(id, json_object(
            'event', json(body), 'since', CAST(strftime('%s') AS REAL),
            'told', json_array(json_extract(body, '$.fault'))
        )) FROM states WHERE id GLOB 'fault:*' OR id GLOB 'service fault:*'
    )
));
DELETE FROM states WHERE id GLOB 'snooze:*' OR id GLOB 'fault:*' OR id GLOB 'service fault:*';
