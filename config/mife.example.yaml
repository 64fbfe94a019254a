# Settings of `mife serve --config FILE`. Every key is optional, and the values here are the defaults.
# `mife serve --config FILE --check` checks a file without starting anything.
# SIGHUP reloads it. Only listen, state_dir, journal, threads, buffer and cluster need a restart.

listen:                        # Port 0 picks a free port, and the log names it.
  ingest: 127.0.0.1:7401       # Gateways.
  publish: 127.0.0.1:7402      # Consumers.
  http: 127.0.0.1:7403         # Line protocol, health and status.

# A port that is not on loopback needs tls, and tokens or client_ca. Paths are relative to this file.
tls:
  # certificate: server.pem    # With its chain.
  # key: server.key            # Unencrypted. Default: in the certificate's file.
  # client_ca: clients.pem     # Every client must then show a certificate that this authority signed.
  # ports: [ingest, publish, http]
tokens:                        # By name. With none, whoever can connect may do anything.
  # line1:
  #   file: line1.token        # Its first line: 16 to 256 characters, as from `openssl rand -hex 32`.
  #   ingest: [reactor]        # Stream names and patterns, for each right that it has.
  #   subscribe: ["line1.*"]
  #   administer: "*"
trusted_network: false         # true lifts that rule.

# state_dir: /var/lib/mife     # Default: systemd's STATE_DIRECTORY, else ~/.local/state/mife.
journal: true                  # false stores nothing: a restart then begins every stream anew.
# threads: 2                   # Workers. Default: the cores available.
# memory_budget: 8GiB          # For all models and buffers. Default: half of the machine's or cgroup's memory.
stuck_after: 2min              # A stream whose work makes no progress for this long is unhealthy.

buffer:                        # Each stream has its own.
  level_size: 16MiB
  max_levels: 8                # 1 to 8.
  rate_threshold: 1MiB/s       # A full level chains another only if input has stayed above this rate
  sustain: 100ms               # for this long. Otherwise the senders are held back.

defaults:                      # For every stream.
  method: mi                   # mi, mife, mipca or pca.
  window: auto                 # Rows or time per update of the model, such as 500 or 10min. Auto is 1h, but 60 to 500 rows.
  components: auto             # The vectors' width: a number, auto, or intrinsic.
  retain: 0.9                  # The share of the variance that an automatic width holds.
  bins: 8                      # 2 to 16. More see finer relations, and need more rows.
  memory: auto                 # In which a row's weight falls to 1/e. Auto is 30d, but 2048 to 100000 rows.
  settle: auto                 # Of real data, before the coordinates are held. Auto is 7d, but 1000 to 100000 rows, or memory if set.
  max_drift: 0.2               # How far a settled stream's vectors may move, as relative RMS.
  on_drift: hold               # Past that: hold the last model, or start a new_epoch.
  # model: reactor.model       # Start frozen on this saved model, with no warm-up.
  # tags: [TI101, "U1.*"]      # Only these names and patterns. Default: all.
  # rename: {"pump.*": "*"}    # New names for tags as they come. Each * carries its text over.
  # counters: ["*.total"]      # Totalisers that are taken by their rate.
  totalisers: leave_out        # Other tags that only ever rise: leave_out or keep.
  alarms:                      # Or false, for no scores and no alarms. See docs/alarms.md.
    sensitivity: 1             # Scores are multiplied by it. Over 0, and up to 10.
    ignore: []                 # Names and patterns of tags that are not watched.
    learn_modes: true          # Whether upsets that recur or last may become normal without an operator.
  # label: state               # A tag that is not projected, for `mife select --stream`.
  keep: 1GiB                   # Vectors are kept on disk up to this size
  keep_for: 7d                 # and this age.
  recent: 4MiB                 # The newest are also kept in memory.
  checkpoint_after: 64MiB      # Of journal, or 8 times the last checkpoint's size if that is more.
  period: auto                 # The time between rows that are made from single readings. auto: the sources' own.
  wait: 15s                    # How long such a row stays open for late readings.
  max_ahead: 5min              # A reading from further in the future has a wrong clock.
  source_timeout: 15min        # Silence after which an HTTP or MQTT source has gone.
  max_fill: 300                # The most periods without a reading that are filled with the last values.

streams:                       # The same keys, by stream name.
  # reactor: {components: 8, window: 1000}

mqtt:                          # Subscriptions, by name. docs/gateways.md has one for each kind of gateway.
  # boiler:
  #   broker: 127.0.0.1:1883
  #   topics: ["plant/boiler/#"]
  #   format: kepware          # kepware, neuron, json, number or sparkplug.
  #   stream: boiler           # Default: the subscription's name.
  #   fields:                  # Overrides the format's JSON fields. These are those of kepware.
  #     {values: values, tag: id, value: v, quality: q, time: t, time_unit: ms, message_time: timestamp, errors: '', prefix: []}
  #   client_id: mife-boiler   # Default: one that is the same at every start.
  #   username: mife
  #   password_file: mqtt.pass
  #   tls:                     # Or true, to trust the system's authorities.
  #     ca: broker.pem
  #     certificate: mife.pem  # If the broker asks for one.
  #     key: mife.key
  #   rebirth: true            # Whether Sparkplug nodes may be asked for their births.

outputs:                       # Where vectors, scores and alarms are sent, by name. See docs/outputs.md.
  # boiler:
  #   type: mqtt               # mqtt, influx or webhook.
  #   streams: "*"             # Names and patterns.
  #   send: [vectors, scores, alarms]  # A webhook takes only alarms.
  #   start: now               # Where a new output begins in a stream that has rows: now, or at the oldest kept.
  #   timeout: 10s             # For the peer's answer.
  #   give_up_after: 5min      # On one message that the peer rejects, as too large or malformed.
  #   username: mife
  #   password_file: output.pass
  #   tls: {ca: peer.pem}      # As for mqtt. An https URL needs none to trust the system's authorities.
  #   broker: 127.0.0.1:1883   # These four are for mqtt.
  #   topic: "mife/{stream}/{kind}"
  #   protocol: 5              # Or 3.1.1.
  #   client_id: mife-out      # Default: a random one.
  #   url: http://127.0.0.1:8086  # These two are for influx and webhook.
  #   token_file: output.token
  #   url_file: hook.url       # For a webhook, in place of a url that is a secret.
  #   database: plant          # For InfluxDB 1,
  #   retention_policy: month  # where the default is the database's own.
  #   org: acme                # These two are for InfluxDB 2.
  #   bucket: plant
  #   measurement: mife        # Alarms go to this name with _alarms after it.

cluster:                       # Several daemons on NATS JetStream, in place of state_dir. See docs/cluster.md.
  # servers: [nats1:4222, nats2:4222, nats3:4222]
  # name: mife                 # Starts the names of all that it keeps in NATS.
  # node: mife1                # This daemon, in `mife status`. Default: the machine's name.
  # host: mife1.plant          # As the others reach it. Default: that of listen, or else the machine's name.
  # replicas: 3                # Of each JetStream stream, when it is created.
  # lease: 5s                  # Silence after which a daemon's streams are taken over.
  # username: mife
  # password_file: nats.pass
  # token_file: nats.token
  # credentials_file: mife.creds
  # tls: {ca: nats.pem}        # Towards NATS, as for mqtt.
  # peer_tls: {ca: plant.pem}  # Towards the other daemons. Needed if the ports have TLS.
