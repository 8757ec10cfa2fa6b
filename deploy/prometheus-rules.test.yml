# Run with `make rules`. All is well for ten minutes, and then everything goes wrong at once.
rule_files: [prometheus-rules.yml]
evaluation_interval: 1m

tests:
  - interval: 1m
    input_series:
      - {series: 'up{job="hookwatch"}', values: 1x10 0x30}
      - {series: 'hookwatch_sync_up{connection="Live"}', values: 1x10 0x30}
      - {series: 'hookwatch_sync_age_seconds{connection="Live"}', values: 45x10 2000x30}
      - {series: 'hookwatch_sync_interval_seconds{connection="Live"}', values: 60x40}
      - {series: 'hookwatch_sync_age_seconds{connection="Large"}', values: 7000x40}
      - {series: 'hookwatch_sync_interval_seconds{connection="Large"}', values: 7200x40}
      - {series: 'hookwatch_alerts_check_age_seconds{connection="Live"}', values: 3x10 90x30}
      - {series: 'hookwatch_alerts_open{connection="Live",rule="failing",severity="critical"}', values: 0x10 1x30}
      - {series: 'hookwatch_alerts_open{connection="Live",rule="old_secret",severity="info"}', values: 1x40}
      - {series: 'hookwatch_first_dead_letter_seconds{connection="Live"}', values: 12000x10 3000x30}
      - {series: 'hookwatch_dead_letters_owed{connection="Live",instance="a"}', values: 0x10 7x30}
      - {series: 'hookwatch_dead_letters_owed{connection="Live",instance="b"}', values: 0x10 7x30}
      - {series: 'hookwatch_provider_calls_total{connection="Live",outcome="ok"}', values: 0+60x10 600x30}
      - {series: 'hookwatch_provider_calls_total{connection="Live",outcome="unanswered"}', values: 0+1x10 10+60x30}
      - {series: hookwatch_channels_failing, values: 0x10 1x30}

    promql_expr_test:
      - {expr: count(ALERTS), eval_time: 10m, exp_samples: []}
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 35m
        exp_samples:
          - {labels: '{alertname="HookwatchDown"}', value: 1}
          - {labels: '{alertname="HookwatchSyncDown"}', value: 1}
          - {labels: '{alertname="HookwatchSyncOld"}', value: 1}
          - {labels: '{alertname="HookwatchRulesNotChecked"}', value: 1}
          - {labels: '{alertname="HookwatchCriticalAlert"}', value: 1}
          - {labels: '{alertname="HookwatchDeadLetterSoon"}', value: 1}
          - {labels: '{alertname="HookwatchDeadLettersOwed"}', value: 1}
          - {labels: '{alertname="HookwatchProviderCallsFailing"}', value: 1}
          - {labels: '{alertname="HookwatchChannelFailing"}', value: 1}

    alert_rule_test:
      - alertname: HookwatchDeadLettersOwed
        eval_time: 12m
        exp_alerts:
          - exp_labels: {connection: Live, severity: warning}
            exp_annotations: {summary: "Unresolved dead letters on Live: 7"}
