# Emberwatch's settings. Check them with `emberwatch doctor`, then run `emberwatch watch`.
# Indent with spaces. ${NAME} in a value is replaced by that environment variable.
# Times are this machine's local time. Paths are relative to this file.

cameras:
  # - name: shed
  #   url: rtsp://192.168.1.20/stream1   # or onvif://192.168.1.20; see `emberwatch discover`
  #   sub_url: rtsp://192.168.1.20/stream2   # its small stream, which takes far less CPU
  #   user: admin
  #   password: 'anything, in single quotes'
  #   area: garden                       # cameras in one area share a notification
  #   location: behind the greenhouse    # an alarm says where to go, and what to do
  #   instructions: Shut the gas valve, then call the fire service.
  #   sensitivity: normal                # low, normal or high
  #   night_sensitivity: high
  #   ignore:                            # polygons of [x, y], from 0 to 1 from the top left
  #     - [[0.1, 0.5], [0.3, 0.5], [0.3, 0.9], [0.1, 0.9]]
  #     - {points: [[0.6, 0.1], [0.9, 0.1], [0.9, 0.4]], only: smoke, days: weekends}
  #   schedule:
  #     - hours: 8am-5pm
  #       days: [mon-fri]
  #       sensitivity: low               # or `silent: true`, to record without notifying
  #   drill: mon 10:00                   # test the whole chain each week, or `daily 10:00`
  #   ignore_faults: [covered]           # for a room that is often pitch dark

notifiers:
  # - name: phone
  #   apprise: ntfys://ntfy.example.org/my-topic   # any Apprise URL
  # - webhook: https://example.org/hooks/fire
  # - mqtt: mqtt://192.168.1.5:1883                # Home Assistant finds the cameras by itself
  #   user: emberwatch
  #   password: 'anything'
  # - name: neighbour
  #   apprise: ntfys://ntfy.example.org/other-topic
  #   after_minutes: 5                             # only if nobody has acknowledged by then

  # - name: day staff
  #   webhook: https://example.org/hooks/day
  #   events: [alarm, clear]                       # of alarm, clear, fault and drill
  #   areas: [garden]                              # or `cameras`, or both
  #   hours: 08:00-17:00

relays:
  # - {signal: siren, modbus: 192.168.1.30, coil: 0}     # on until somebody acknowledges
  # - {signal: fault, on_url: 'http://192.168.1.31/on', off_url: 'http://192.168.1.31/off'}

# An alarm is repeated until somebody acknowledges it, even if the fire is no longer seen.
reminder_minutes: 5

# An acknowledged fire that goes on for this long needs acknowledging again.
acknowledgement_minutes: 30

# Fetched each minute, while a fire would be seen and told, for an outside monitor.
# heartbeat: https://monitor.example.org/ping/abc

# When night_sensitivity applies.
night: 19:00-07:00

# Incidents marked as real are kept whatever these say.
retention:
  days: 90
  gigabytes: 10

data_dir: emberwatch-data

# The console. Any other host, or a host name, needs a login: see `emberwatch user add`.
# host: 127.0.0.1
# port: 8470
# hostnames: [fire.example.org]
# public_url: https://fire.example.org    # for the links in messages
# tls: {certificate: cert.pem, key: key.pem}    # or `off`; by default it makes its own

# model: site.onnx
# size: 640
# hardware_decoding: vaapi
