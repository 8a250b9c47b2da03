# promtool test rules alerts.test.yml
#
# Each case asks which alerts fire, so that the rules' wording stands only in alerts.yml.
rule_files: [alerts.yml]
evaluation_interval: 1m

tests:
  - name: a worker is down when its last replica has gone
    interval: 1m
    input_series:
      - series: sensestream_worker_live{worker="parse", instance="a"}
        values: 1x5 stale
      - series: sensestream_worker_live{worker="parse", instance="b"}
        values: 1x20
      - series: sensestream_worker_live{worker="count"}
        values: 1x5 stale
      - series: sensestream_worker_live{worker="rebuild"}
        values: 1x20
      - series: sensestream_worker_live{worker="disambiguate"}
        values: 1x20
    promql_expr_test:
      - expr: &WorkerDown count by (worker, reason) (ALERTS{alertname="SensestreamWorkerDown", alertstate="firing"})
        eval_time: 7m
        exp_samples: []
      - expr: *WorkerDown
        eval_time: 9m
        exp_samples: [{labels: '{worker="count"}', value: 1}]

  - name: a replica of ours is down, and other jobs are not our concern
    interval: 1m
    input_series:
      - series: up{job="sensestream-parse"}
        values: 1 0x10
      - series: up{job="other"}
        values: 0x11
    promql_expr_test:
      - expr: &ReplicaDown count by (worker, reason) (ALERTS{alertname="SensestreamReplicaDown", alertstate="firing"})
        eval_time: 4m
        exp_samples: []
      - expr: *ReplicaDown
        eval_time: 7m
        exp_samples: [{labels: '{}', value: 1}]

  - name: three restarts are a pattern, and one is not
    interval: 1m
    input_series:
      - series: process_start_time_seconds{job="j", instance="a"}
        values: 1x9 2x9 3x9 4x9
      - series: sensestream_worker_info{job="j", instance="a", worker="rebuild"}
        values: 1x39
    promql_expr_test:
      - expr: &WorkerRestarting count by (worker, reason) (ALERTS{alertname="SensestreamWorkerRestarting", alertstate="firing"})
        eval_time: 15m
        exp_samples: []
      - expr: *WorkerRestarting
        eval_time: 35m
        exp_samples: [{labels: '{worker="rebuild"}', value: 1}]

  - name: a worker is stuck
    interval: 1m
    input_series:
      - series: sensestream_worker_live{worker="count"}
        values: 1x4 0x5
    promql_expr_test:
      - expr: &WorkerStuck count by (worker, reason) (ALERTS{alertname="SensestreamWorkerStuck", alertstate="firing"})
        eval_time: 4m
        exp_samples: []
      - expr: *WorkerStuck
        eval_time: 7m
        exp_samples: [{labels: '{worker="count"}', value: 1}]

  - name: a worker is unready for minutes, which only a disambiguator may be
    interval: 1m
    input_series:
      - series: sensestream_worker_ready{worker="disambiguate"}
        values: 0x20
      - series: sensestream_worker_ready{worker="parse"}
        values: 0x10 1x10
    promql_expr_test:
      - expr: &WorkerNotReady count by (worker, reason) (ALERTS{alertname="SensestreamWorkerNotReady", alertstate="firing"})
        eval_time: 4m
        exp_samples: []
      - expr: *WorkerNotReady
        eval_time: 9m
        exp_samples: [{labels: '{worker="parse"}', value: 1}]
      - expr: *WorkerNotReady
        eval_time: 19m
        exp_samples: []

  - name: a disambiguator may wait for senses and then for a backlog, but no longer
    interval: 1m
    input_series:
      - series: sensestream_worker_ready{worker="disambiguate"}
        values: 0x70 1x19 0x20
      - series: sensestream_model_senses{worker="rebuild"}
        values: _x30 0x29 40x51
    promql_expr_test:
      - expr: &DisambiguatorNotReady count by (worker, reason) (ALERTS{alertname="SensestreamDisambiguatorNotReady", alertstate="firing"})
        eval_time: 29m
        exp_samples: []
      - expr: *DisambiguatorNotReady
        eval_time: 59m
        exp_samples: []
      - expr: *DisambiguatorNotReady
        eval_time: 70m
        exp_samples: []
      - expr: *DisambiguatorNotReady
        eval_time: 104m
        exp_samples: []
      - expr: *DisambiguatorNotReady
        eval_time: 108m
        exp_samples: [{labels: '{worker="disambiguate"}', value: 1}]

  - name: contexts wait for an hour, and no model has senses
    interval: 1m
    input_series:
      - series: sensestream_consumer_lag_messages{worker="disambiguate"}
        values: 0x89 5x90
      - series: sensestream_model_senses{worker="rebuild"}
        values: _x120 0x39 40x20
    promql_expr_test:
      - expr: &ContextsWaiting count by (worker, reason) (ALERTS{alertname="SensestreamContextsWaiting", alertstate="firing"})
        eval_time: 80m
        exp_samples: []
      - expr: *ContextsWaiting
        eval_time: 140m
        exp_samples: []
      - expr: *ContextsWaiting
        eval_time: 155m
        exp_samples: [{labels: '{}', value: 1}]
      - expr: *ContextsWaiting
        eval_time: 165m
        exp_samples: []

  - name: 44% of nouns may be unknown, and 62% may not
    interval: 1m
    input_series:
      - series: sensestream_nouns_total{instance="a"}
        values: 0+50x400
      - series: sensestream_nouns_total{instance="b"}
        values: 0+50x400
      - series: sensestream_unknown_nouns_total{instance="a"}
        values: 0+22x119 2640+31x119 6360+8x160
      - series: sensestream_unknown_nouns_total{instance="b"}
        values: 0+22x119 2640+31x119 6360+8x160
    promql_expr_test:
      - expr: &UnknownWords count by (worker, reason) (ALERTS{alertname="SensestreamUnknownWords", alertstate="firing"})
        eval_time: 115m
        exp_samples: []
      - expr: *UnknownWords
        eval_time: 200m
        exp_samples: [{labels: '{}', value: 1}]
      - expr: *UnknownWords
        eval_time: 300m
        exp_samples: []

  - name: a few unknown nouns are no rate
    interval: 1m
    input_series:
      - series: sensestream_nouns_total
        values: 0+10x120
      - series: sensestream_unknown_nouns_total
        values: 0+10x120
    promql_expr_test:
      - expr: *UnknownWords
        eval_time: 2h
        exp_samples: []

  - name: lag that grows is a problem, unlike lag that shrinks or is small
    interval: 1m
    input_series:
      - series: sensestream_consumer_lag_messages{worker="parse"}
        values: 0+500x30
      - series: sensestream_consumer_lag_messages{worker="count"}
        values: 90000-500x30
      - series: sensestream_consumer_lag_messages{worker="disambiguate"}
        values: 0+5x30
    promql_expr_test:
      - expr: &LagGrowing count by (worker, reason) (ALERTS{alertname="SensestreamLagGrowing", alertstate="firing"})
        eval_time: 10m
        exp_samples: []
      - expr: *LagGrowing
        eval_time: 25m
        exp_samples: [{labels: '{worker="parse"}', value: 1}]

  - name: lag may grow while a disambiguator waits
    interval: 1m
    input_series:
      - series: sensestream_consumer_lag_messages{worker="disambiguate"}
        values: 0+500x60
      - series: sensestream_worker_ready{worker="disambiguate"}
        values: 0x29 1x30
    promql_expr_test:
      - expr: *LagGrowing
        eval_time: 29m
        exp_samples: []
      - expr: *LagGrowing
        eval_time: 50m
        exp_samples: [{labels: '{worker="disambiguate"}', value: 1}]

  - name: missed messages are told for an hour, even those found at start-up
    interval: 1m
    input_series:
      - series: sensestream_missed_messages_total{worker="parse"}
        values: 7x200
      - series: sensestream_missed_messages_total{worker="disambiguate"}
        values: 0x99 3x100
    promql_expr_test:
      - expr: &MessagesMissed count by (worker, reason) (ALERTS{alertname="SensestreamMessagesMissed", alertstate="firing"})
        eval_time: 5m
        exp_samples: [{labels: '{worker="parse"}', value: 1}]
      - expr: *MessagesMissed
        eval_time: 90m
        exp_samples: []
      - expr: *MessagesMissed
        eval_time: 110m
        exp_samples: [{labels: '{worker="disambiguate"}', value: 1}]
      - expr: *MessagesMissed
        eval_time: 190m
        exp_samples: []

  - name: dead letters are told by reason, for a while
    interval: 1m
    input_series:
      - series: sensestream_dead_letters_total{worker="parse", reason="binary"}
        values: 0x4 2x30
      - series: sensestream_dead_letters_total{worker="parse", reason="invalid"}
        values: 0x35
    promql_expr_test:
      - expr: &DeadLetters count by (worker, reason) (ALERTS{alertname="SensestreamDeadLetters", alertstate="firing"})
        eval_time: 4m
        exp_samples: []
      - expr: *DeadLetters
        eval_time: 6m
        exp_samples: [{labels: '{worker="parse", reason="binary"}', value: 1}]
      - expr: *DeadLetters
        eval_time: 30m
        exp_samples: []

  - name: dead letters from before the first scrape are told too
    interval: 1m
    input_series:
      - series: sensestream_dead_letters_total{worker="parse", reason="binary"}
        values: 9x30
    promql_expr_test:
      - expr: *DeadLetters
        eval_time: 2m
        exp_samples: [{labels: '{worker="parse", reason="binary"}', value: 1}]
      - expr: *DeadLetters
        eval_time: 30m
        exp_samples: []

  - name: a rebuild fails among good ones
    interval: 1m
    input_series:
      - series: sensestream_rebuilds_total{job="j", instance="a", outcome="failed"}
        values: 0x9 1x50
      - series: sensestream_rebuilds_total{job="j", instance="a", outcome="published"}
        values: 1x60
    promql_expr_test:
      - expr: &RebuildFailed count by (worker, reason) (ALERTS{alertname="SensestreamRebuildFailed", alertstate="firing"})
        eval_time: 9m
        exp_samples: []
      - expr: *RebuildFailed
        eval_time: 11m
        exp_samples: [{labels: '{}', value: 1}]
      - expr: *RebuildFailed
        eval_time: 50m
        exp_samples: []

  - name: the first rebuild fails before the first scrape
    interval: 1m
    input_series:
      - series: sensestream_rebuilds_total{job="j", instance="a", outcome="failed"}
        values: 1x60
      - series: sensestream_rebuilds_total{job="j", instance="a", outcome="published"}
        values: 0x49 1x10
    promql_expr_test:
      - expr: &RebuildFailed2 count by (worker, reason) (ALERTS{alertname="SensestreamRebuildFailed", alertstate="firing"})
        eval_time: 45m
        exp_samples: [{labels: '{}', value: 1}]
      - expr: *RebuildFailed2
        eval_time: 55m
        exp_samples: []

  - name: an old model is stale only once text has waited for hours
    interval: 1m
    input_series:
      - series: sensestream_model_age_seconds{worker="rebuild"}
        values: 0+60x450
      - series: sensestream_documents_total{worker="count"}
        values: 0x299 0+10x150
      - series: sensestream_rebuild_last_success_timestamp_seconds
        values: 0+60x450
    promql_expr_test:
      - expr: &ModelStale count by (worker, reason) (ALERTS{alertname="SensestreamModelStale", alertstate="firing"})
        eval_time: 5h
        exp_samples: []
      - expr: *ModelStale
        eval_time: 6h
        exp_samples: []
      - expr: *ModelStale
        eval_time: 7h15m
        exp_samples: [{labels: '{}', value: 1}]

  - name: text comes, and there is never a model
    interval: 1m
    input_series:
      - series: sensestream_documents_total{worker="count"}
        values: 0+10x150
      - series: sensestream_rebuild_last_success_timestamp_seconds
        values: 0+60x150
    promql_expr_test:
      - expr: &ModelStale2 count by (worker, reason) (ALERTS{alertname="SensestreamModelStale", alertstate="firing"})
        eval_time: 1h
        exp_samples: []
      - expr: *ModelStale2
        eval_time: 2h15m
        exp_samples: [{labels: '{}', value: 1}]

  - name: no rebuild ends well
    interval: 1m
    input_series:
      - series: sensestream_model_age_seconds{worker="rebuild"}
        values: 0+60x200
      - series: sensestream_rebuild_last_success_timestamp_seconds
        values: 0x200
    promql_expr_test:
      - expr: &ModelStale3 count by (worker, reason) (ALERTS{alertname="SensestreamModelStale", alertstate="firing"})
        eval_time: 2h
        exp_samples: []
      - expr: *ModelStale3
        eval_time: 3h10m
        exp_samples: [{labels: '{}', value: 1}]

  - name: one disambiguator stays behind
    interval: 1m
    input_series:
      - series: sensestream_model_version{worker="rebuild"}
        values: 1x9 2x30
      - series: sensestream_model_version{worker="disambiguate", instance="a"}
        values: 1x10 2x29
      - series: sensestream_model_version{worker="disambiguate", instance="b"}
        values: 1x34 2x5
    promql_expr_test:
      - expr: &ModelNotLoaded count by (worker, reason) (ALERTS{alertname="SensestreamModelNotLoaded", alertstate="firing"})
        eval_time: 20m
        exp_samples: []
      - expr: *ModelNotLoaded
        eval_time: 32m
        exp_samples: [{labels: '{}', value: 1}]
      - expr: *ModelNotLoaded
        eval_time: 38m
        exp_samples: []

  - name: a disk is nearly full, or will be within a day
    interval: 1m
    input_series:
      - series: sensestream_disk_free_bytes{worker="full"}
        values: 500x30
      - series: sensestream_disk_size_bytes{worker="full"}
        values: 10000x30
      - series: sensestream_disk_free_bytes{worker="filling"}
        values: 4000-10x30
      - series: sensestream_disk_size_bytes{worker="filling"}
        values: 10000x30
      - series: sensestream_disk_free_bytes{worker="slow"}
        values: 4000-1x30
      - series: sensestream_disk_size_bytes{worker="slow"}
        values: 10000x30
    promql_expr_test:
      - expr: &DiskFilling count by (worker, reason) (ALERTS{alertname="SensestreamDiskFilling", alertstate="firing"})
        eval_time: 10m
        exp_samples: []
      - expr: *DiskFilling
        eval_time: 25m
        exp_samples: [{labels: '{worker="full"}', value: 1}, {labels: '{worker="filling"}', value: 1}]


  - name: news is told for an hour, and a split is none
    interval: 1m
    input_series:
      - series: sensestream_sense_events_total{event="split"}
        values: 0+1x100
      - series: sensestream_sense_events_total{event="surged"}
        values: 0x19 2x80
    promql_expr_test:
      - expr: &News count by (worker, reason) (ALERTS{alertname="SensestreamNews", alertstate="firing"})
        eval_time: 15m
        exp_samples: []
      - expr: *News
        eval_time: 25m
        exp_samples: [{labels: '{}', value: 1}]
      - expr: *News
        eval_time: 90m
        exp_samples: []
