# In a Prometheus of your own, give the workers' jobs names that start with sensestream.
groups:
  - name: sensestream
    rules:
      # Not `up == 0`: a stopped container leaves DNS, and its `up` series goes with it.
      - alert: SensestreamWorkerDown
        expr: >
          absent(sensestream_worker_live{worker="parse"})
          or absent(sensestream_worker_live{worker="count"})
          or absent(sensestream_worker_live{worker="rebuild"})
          or absent(sensestream_worker_live{worker="disambiguate"})
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No {{ $labels.worker }} worker answers.
          action: Read the last line of its log, which names the cause, and start it again.

      - alert: SensestreamReplicaDown
        expr: up{job=~"sensestream.*"} == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The replica at {{ $labels.instance }} does not answer.
          action: Read its log. Any other replicas have taken over its partitions.

      - alert: SensestreamWorkerRestarting
        expr: >
          changes(process_start_time_seconds[1h])
          * on (job, instance) group_left (worker) last_over_time(sensestream_worker_info[1h])
          >= 3
        labels: {severity: warning}
        annotations:
          summary: A {{ $labels.worker }} worker has restarted {{ $value }} times in an hour.
          action: Read its log. If that just stops, it ran out of memory, so raise its limit.

      - alert: SensestreamWorkerStuck
        expr: sensestream_worker_live == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: A {{ $labels.worker }} worker has work and makes no progress.
          action: Restart it, which loses nothing. If it recurs, look at Kafka and the disk.

      - alert: SensestreamWorkerNotReady
        expr: sensestream_worker_ready{worker!="disambiguate"} == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: A {{ $labels.worker }} worker is running but cannot work.
          action: Ask its /ready for the reason, most often Kafka.

      # It may wait for any time until a model has senses, and then up to 10 minutes for a backlog.
      - alert: SensestreamDisambiguatorNotReady
        expr: >
          sensestream_worker_ready{worker="disambiguate"} == 0
          and on () sensestream_model_senses > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: A disambiguator does not tag, though there is a model with senses.
          action: Ask its /ready for the reason, most often Kafka or where the models are.

      - alert: SensestreamContextsWaiting
        expr: >
          max(sensestream_consumer_lag_messages{worker="disambiguate"}) > 0
          unless on () sensestream_model_senses > 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: No model has senses, so {{ $value }} contexts wait on their topic.
          action: Send more text to learn from, before the contexts expire.

      # The rates that these figures lie between are in docs/operations.md.
      - alert: SensestreamUnknownWords
        expr: >
          sum(increase(sensestream_unknown_nouns_total[1h]))
          / (sum(increase(sensestream_nouns_total[1h])) >= 1000)
          > 0.5
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The model has no senses for {{ $value | humanizePercentage }} of the nouns to tag.
          action: Learn from more text of the kind that you tag, and check its language and --text-field.

      # More replicas would not help workers that wait, and those have alerts of their own.
      - alert: SensestreamLagGrowing
        expr: >
          max by (worker) (sensestream_consumer_lag_messages) > 1000
          and max by (worker) (deriv(sensestream_consumer_lag_messages[10m])) > 0
          unless max by (worker) (sensestream_worker_ready) == 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The {{ $labels.worker }} workers keep falling further behind.
          action: Add replicas, up to one a partition. For count, give it a faster disk.

      - alert: SensestreamMessagesMissed
        # A worker finds its loss as it starts, so the counter's first sample may be its only rise.
        expr: >
          max by (worker) (
            increase(sensestream_missed_messages_total[1h]) > 0
            or (sensestream_missed_messages_total > 0
                unless sensestream_missed_messages_total offset 1h)
          )
        labels: {severity: critical}
        annotations:
          summary: Messages expired before the {{ $labels.worker }} workers read them.
          action: Raise the topic's retention, and send them again with "sensestream produce".

      - alert: SensestreamDeadLetters
        # As above: a worker may set messages aside before it is first scraped.
        expr: >
          sum by (worker, reason) (
            increase(sensestream_dead_letters_total[15m]) > 0
            or (sensestream_dead_letters_total > 0 unless sensestream_dead_letters_total offset 15m)
          )
        labels: {severity: warning}
        annotations:
          summary: The {{ $labels.worker }} workers set messages aside as {{ $labels.reason }}.
          action: Run "sensestream dead-letters list", fix the cause, then "dead-letters replay".

      - alert: SensestreamRebuildFailed
        expr: >
          sensestream_rebuilds_total{outcome="failed"} > 0
          and on (job, instance) (
            increase(sensestream_rebuilds_total{outcome="failed"}[30m]) > 0
            or on (job, instance)
            sum by (job, instance) (sensestream_rebuilds_total{outcome!="failed"}) == 0
          )
        labels: {severity: warning}
        annotations:
          summary: A rebuild failed. The last model still serves.
          action: Read the cause in the rebuild worker's log. The next try comes by itself.

      # An old model is sound while no text comes. These hours suit a --rebuild-every under 1h.
      - alert: SensestreamModelStale
        expr: >
          (
            min(sensestream_model_age_seconds) > 3 * 3600
            or absent(sensestream_model_age_seconds)
          ) and on () sum(increase(sensestream_documents_total{worker="count"}[1h] offset 2h)) > 0
          or time() - max(sensestream_rebuild_last_success_timestamp_seconds) > 3 * 3600
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Hours have passed with no new model for the text that came.
          action: See whether rebuilds fail or take too long. Bound the store with --keep, which erases old text.

      - alert: SensestreamModelNotLoaded
        expr: >
          min(sensestream_model_version{worker="disambiguate"})
          < max(sensestream_model_version{worker="rebuild"} offset 15m)
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: A disambiguator still tags with model {{ $value }}, though there are newer ones.
          action: Its log says why it refuses them. If you pinned it with --model, silence this.

      - alert: SensestreamDiskFilling
        expr: >
          sensestream_disk_free_bytes / sensestream_disk_size_bytes < 0.1
          or (sensestream_disk_free_bytes / sensestream_disk_size_bytes < 0.5
              and predict_linear(sensestream_disk_free_bytes[6h], 24 * 3600) < 0)
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: The store's disk has {{ $value | humanizePercentage }} free, and may soon be full.
          action: Enlarge the volume, or bound the store with --keep, which erases old text.


      # No fault: route it to whoever reads the text, and not to whoever is on call.
      - alert: SensestreamNews
        expr: >
          sum(increase(sensestream_sense_events_total{event=~"appeared|surged|emerged"}[1h])) > 0
        labels: {severity: info}
        annotations:
          summary: There is news of words or senses.
          action: Run "sensestream changes --since 1h".
