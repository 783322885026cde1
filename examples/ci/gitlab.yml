# Enforces the budgets in tare.toml on each merge request.
# Add it to .gitlab-ci.yml, and set TARE_REPOSITORY to the URL of your copy of tare.
budgets:
  image: golang:1.26
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: "0" # with the tags that budgets are pinned to
  script:
    - git clone --quiet --depth=1 "$TARE_REPOSITORY" /tmp/tare
    - go -C /tmp/tare install ./cmd/tare
    # The first is set only in a pipeline of merged results.
    - tare check -head HEAD -base "${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-$CI_MERGE_REQUEST_DIFF_BASE_SHA}" -format junit -o budgets.xml
  artifacts:
    when: always
    reports:
      junit: budgets.xml
