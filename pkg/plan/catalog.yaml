# A published plan never changes its load and is never removed: a new shape takes a new identifier
# (a -v2 suffix), the old one gets `deprecated` and `replaced_by`, and a new plan raises the version.
version: 1
plans:
  - identifier: BASELINE-SMOKE-5M
    display_name: Smoke test
    description: A first check after any change, at a light load.
    duration_total: 5m
    phases:
      - {name: warm, duration: 30s, pattern: linear, target: {playwright: 10, k6: 50}}
      - {name: steady, duration: 4m, pattern: hold}
      - {name: rampdown, duration: 30s, pattern: linear, target: {playwright: 0, k6: 0}}
    cycle_interval_seconds: 3
    agent_target_strategy: round_robin_first_5
    persona_mix: &synthetic
      synthetic_archetypes: &archetypes {skin: 0.4, mock: 0.3, har: 0.2, real_app: 0.1}
      synthetic_weight: 1
      cloned_weight: 0
    protocol_mix: {h1: 1}
    tls_session_reuse: true
    ngfw_state_required: any
    slo_target_p99_seconds: 0.5

  - identifier: BASELINE-SLO-30M
    display_name: Reference figures
    description: A moderate, steady load, whose figures later runs are compared with.
    prerequisite: BASELINE-SMOKE-5M
    duration_total: 30m
    phases:
      - {name: warm, duration: 2m, pattern: linear, target: {playwright: 100, k6: 500}}
      - {name: steady, duration: 27m, pattern: hold}
      - {name: rampdown, duration: 1m, pattern: linear, target: {playwright: 0, k6: 0}}
    cycle_interval_seconds: 3
    agent_target_strategy: round_robin_all
    persona_mix: *synthetic
    protocol_mix: {h1: 1}
    tls_session_reuse: true
    ngfw_state_required: any
    slo_target_p99_seconds: 0.5

  - identifier: CAP-FIND-KNEE-30M
    display_name: Find the knee
    description: Five rising stages, to find the load at which the p99 turns.
    duration_total: 30m
    phases:
      - {name: warm, duration: 2m, pattern: linear, target: {playwright: 50, k6: 100}}
      - {name: s100, duration: 4m, pattern: step, target: {playwright: 100, k6: 500}}
      - {name: s250, duration: 4m, pattern: step, target: {playwright: 250, k6: 1000}}
      - {name: s500, duration: 4m, pattern: step, target: {playwright: 500, k6: 2500}}
      - {name: s750, duration: 4m, pattern: step, target: {playwright: 750, k6: 5000}}
      - {name: s1000, duration: 8m, pattern: step, target: {playwright: 1000, k6: 7500}}
      - {name: rampdown, duration: 4m, pattern: linear, target: {playwright: 0, k6: 0}}
    cycle_interval_seconds: 3
    agent_target_strategy: round_robin_all
    persona_mix: *synthetic
    # The plans that are relative to the knee have the same mix, since the knee holds only for that.
    protocol_mix: &knee-protocols {h2: 0.3, h3: 0.7}
    tls_session_reuse: true
    ngfw_state_required: decrypt-on
    slo_target_p99_seconds: 0.5

  - identifier: CAP-MAX-1H
    display_name: Hold near capacity
    description: Holds 90% of the knee, to show that it can be sustained.
    prerequisite: CAP-FIND-KNEE-30M
    duration_total: 1h
    phases:
      - {name: rampup, duration: 5m, pattern: linear, target: {capacity: 0.9}}
      - {name: sustain, duration: 53m, pattern: hold}
      - {name: rampdown, duration: 2m, pattern: linear, target: {capacity: 0}}
    cycle_interval_seconds: 3
    agent_target_strategy: round_robin_all
    persona_mix: *synthetic
    protocol_mix: *knee-protocols
    tls_session_reuse: true
    ngfw_state_required: any
    slo_target_p99_seconds: 0.5

  - identifier: STR-OVERLOAD-15M
    display_name: Overload
    description: Twice the knee. It passes if the target serves half of the knee well, before and after.
    prerequisite: CAP-FIND-KNEE-30M
    duration_total: 15m
    phases:
      - {name: warm, duration: 1m, pattern: linear, target: {capacity: 0.5}}
      - {name: before, duration: 2m, pattern: hold}
      - {name: rise, duration: 1m, pattern: linear, target: {capacity: 2}, overload: true}
      - {name: overload, duration: 7m, pattern: hold, overload: true}
      - {name: settle, duration: 2m, pattern: step, target: {capacity: 0.5}, overload: true}
      - {name: after, duration: 2m, pattern: hold}
    cycle_interval_seconds: 3
    agent_target_strategy: round_robin_all
    persona_mix: *synthetic
    protocol_mix: *knee-protocols
    tls_session_reuse: true
    ngfw_state_required: any
    slo_target_p99_seconds: 0.5

  - identifier: STR-CONNECTION-FLOOD-10M
    display_name: Connection flood
    description: A full TLS handshake for every request, in stages up to the most that the ports of one client allow.
    duration_total: 10m
    phases:
      - {name: warm, duration: 1m, pattern: linear, target: {k6: 50}}
      - {name: s100, duration: 2m, pattern: step, target: {k6: 100}}
      - {name: s200, duration: 2m, pattern: step, target: {k6: 200}}
      - {name: s300, duration: 2m, pattern: step, target: {k6: 300}}
      - {name: s450, duration: 2m30s, pattern: step, target: {k6: 450}}
      - {name: rampdown, duration: 30s, pattern: linear, target: {k6: 0}}
    cycle_interval_seconds: 1
    agent_target_strategy: random_each_request
    persona_mix: *synthetic
    protocol_mix: {h1: 1}
    tls_session_reuse: false
    ngfw_state_required: any
    slo_target_p99_seconds: 1

  - identifier: SOAK-ENDURANCE-24H
    display_name: Endurance
    description: A day at 70% of the knee, to find leaks by the drift of latency.
    prerequisite: CAP-FIND-KNEE-30M
    duration_total: 24h
    phases:
      - {name: rampup, duration: 15m, pattern: linear, target: {capacity: 0.7}}
      - {name: soak, duration: 23h40m, pattern: hold}
      - {name: rampdown, duration: 5m, pattern: linear, target: {capacity: 0}}
    cycle_interval_seconds: 3
    agent_target_strategy: round_robin_all
    persona_mix: *synthetic
    protocol_mix: *knee-protocols
    tls_session_reuse: true
    ngfw_state_required: any
    slo_target_p99_seconds: 0.5

  - identifier: SOAK-WEEKEND-72H
    display_name: Weekend
    description: Three days and nights, between 20% and 70% of the knee.
    prerequisite: CAP-FIND-KNEE-30M
    duration_total: 72h
    phases:
      - {name: days, duration: 72h, pattern: sinusoidal, period: 24h, target_min: {capacity: 0.2}, target_max: {capacity: 0.7}}
    cycle_interval_seconds: 3
    agent_target_strategy: round_robin_all
    persona_mix: *synthetic
    protocol_mix: *knee-protocols
    tls_session_reuse: true
    ngfw_state_required: any
    slo_target_p99_seconds: 0.5

  - identifier: SPIKE-RECOVERY-10X-2M
    display_name: Tenfold burst
    description: Ten times the load for 20 seconds, and the time that it takes to recover.
    duration_total: 2m
    phases:
      - {name: baseline, duration: 30s, pattern: step, target: {playwright: 25, k6: 125}}
      - {name: burst, duration: 20s, pattern: step, target: {playwright: 250, k6: 1250}}
      - {name: recovery, duration: 70s, pattern: step, target: {playwright: 25, k6: 125}}
    cycle_interval_seconds: 3
    agent_target_strategy: round_robin_all
    persona_mix: *synthetic
    protocol_mix: {h1: 1}
    tls_session_reuse: true
    ngfw_state_required: any
    slo_target_p99_seconds: 2

  - identifier: SPIKE-FLASH-CROWD-5M
    display_name: Flash crowd
    description: A crowd that arrives fast, favours a few pages and leaves slowly.
    duration_total: 5m
    phases:
      - {name: baseline, duration: 30s, pattern: step, target: {playwright: 50, k6: 100}}
      - {name: rise, duration: 20s, pattern: exponential, target: {playwright: 1000, k6: 2000}}
      - {name: peak, duration: 40s, pattern: hold}
      - {name: decay, duration: 3m, pattern: exponential_decay, target: {playwright: 50, k6: 100}}
      - {name: after, duration: 30s, pattern: hold}
    cycle_interval_seconds: 3
    agent_target_strategy: weighted_top10
    persona_mix: *synthetic
    protocol_mix: {h1: 1}
    tls_session_reuse: true
    ngfw_state_required: any
    slo_target_p99_seconds: 2

  - identifier: MIX-FULL-ARCHETYPES-1H
    display_name: All archetypes
    description: The four archetypes of synthetic persona in equal shares.
    duration_total: 1h
    phases:
      - {name: warm, duration: 3m, pattern: linear, target: {playwright: 200, k6: 400}}
      - {name: steady, duration: 55m, pattern: hold}
      - {name: rampdown, duration: 2m, pattern: linear, target: {playwright: 0, k6: 0}}
    cycle_interval_seconds: 3
    agent_target_strategy: round_robin_all
    persona_mix:
      synthetic_archetypes: {skin: 0.25, mock: 0.25, har: 0.25, real_app: 0.25}
      synthetic_weight: 1
      cloned_weight: 0
    protocol_mix: {h1: 1}
    tls_session_reuse: true
    ngfw_state_required: any
    slo_target_p99_seconds: 1

  - identifier: MIX-CLONED-HEAVY-30M
    display_name: Mostly cloned personas
    description: Sends 70% of the cycles to personas that were cloned from real sites.
    duration_total: 30m
    phases:
      - {name: warm, duration: 2m, pattern: linear, target: {playwright: 200, k6: 400}}
      - {name: steady, duration: 27m, pattern: hold}
      - {name: rampdown, duration: 1m, pattern: linear, target: {playwright: 0, k6: 0}}
    cycle_interval_seconds: 3
    agent_target_strategy: weighted_cloned_70pct
    persona_mix:
      synthetic_archetypes: *archetypes
      synthetic_weight: 0.3
      cloned_weight: 0.7
    protocol_mix: {h1: 1}
    tls_session_reuse: true
    ngfw_state_required: any
    slo_target_p99_seconds: 1

  - identifier: H3-ONLY-SESSION-PRESSURE-30M
    display_name: HTTP/3 session pressure
    description: HTTP/3 with a fresh QUIC session for every request.
    duration_total: 30m
    phases:
      - {name: warm, duration: 3m, pattern: linear, target: {k6: 600}}
      - {name: pressure, duration: 26m, pattern: hold}
      - {name: rampdown, duration: 1m, pattern: linear, target: {k6: 0}}
    cycle_interval_seconds: 3
    agent_target_strategy: random_each_request
    persona_mix: *synthetic
    protocol_mix: {h3: 1}
    tls_session_reuse: false
    ngfw_state_required: any
    slo_target_p99_seconds: 1

  - identifier: H2-LONGLIVED-CONN-30M
    display_name: Long-lived HTTP/2
    description: HTTP/2 on connections that are never renewed.
    duration_total: 30m
    phases:
      - {name: warm, duration: 2m, pattern: linear, target: {playwright: 250, k6: 1250}}
      - {name: steady, duration: 27m, pattern: hold}
      - {name: rampdown, duration: 1m, pattern: linear, target: {playwright: 0, k6: 0}}
    cycle_interval_seconds: 3
    agent_target_strategy: pinned_first_5
    persona_mix: *synthetic
    protocol_mix: {h2: 1}
    tls_session_reuse: true
    ngfw_state_required: any
    slo_target_p99_seconds: 0.5

  - identifier: REPLAY-REAL-CUSTOMER-1H
    display_name: Replay a trace
    description: Replays a HAR trace at its own pace, again and again.
    duration_total: 1h
    phases:
      - {name: replay, duration: 1h, pattern: hold, target: {playwright: 1}}
    cycle_interval_seconds: 0
    agent_target_strategy: har_replay_only
    persona_mix:
      synthetic_archetypes: {skin: 0, mock: 0, har: 1, real_app: 0}
      synthetic_weight: 1
      cloned_weight: 0
    protocol_mix: {h1: 1}
    tls_session_reuse: true
    ngfw_state_required: any
    slo_target_p99_seconds: 1
