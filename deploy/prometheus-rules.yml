# Example alerting rules for Hookwatch's /metrics. They expect the scrape job to be named "hookwatch".
# Every process reports the same values, so each rule folds the instances together.
groups:
  - name: hookwatch
    rules:
      - alert: HookwatchDown
        expr: absent(up{job="hookwatch"} == 1)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: Hookwatch cannot be scraped, so nothing is watching the webhooks

      - alert: HookwatchSyncDown
        expr: min by (connection) (hookwatch_sync_up) == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.connection }} is not in sync, so its other metrics may be wrong"

      - alert: HookwatchSyncOld
        expr: max by (connection) (hookwatch_sync_age_seconds - hookwatch_sync_interval_seconds) > 1800
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "A full pass of {{ $labels.connection }} is half an hour late"

      - alert: HookwatchRulesNotChecked
        expr: max by (connection) (hookwatch_alerts_check_age_seconds) > 60
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "Hookwatch is not checking its alert rules on {{ $labels.connection }}"

      - alert: HookwatchCriticalAlert
        expr: max by (connection, rule) (hookwatch_alerts_open{severity="critical"}) > 0
        labels: {severity: critical}
        annotations:
          summary: "Hookwatch has a critical {{ $labels.rule }} alert on {{ $labels.connection }}"

      - alert: HookwatchDeadLetterSoon
        expr: min by (connection) (hookwatch_first_dead_letter_seconds) < 3600
        labels: {severity: critical}
        annotations:
          summary: "A delivery on {{ $labels.connection }} may be a dead letter within the hour"

      - alert: HookwatchDeadLettersOwed
        expr: max by (connection) (hookwatch_dead_letters_owed) > 0
        labels: {severity: warning}
        annotations:
          summary: "Unresolved dead letters on {{ $labels.connection }}: {{ $value }}"

      - alert: HookwatchProviderCallsFailing
        expr: |
          sum by (connection) (rate(hookwatch_provider_calls_total{outcome!="ok"}[10m]))
            / sum by (connection) (rate(hookwatch_provider_calls_total[10m])) > 0.25
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Over a quarter of the calls to {{ $labels.connection }} fail"

      - alert: HookwatchChannelFailing
        expr: max(hookwatch_channels_failing) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: One of Hookwatch's alert channels keeps failing
