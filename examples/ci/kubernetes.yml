# Compares two commits on four nodes at once. Set the variables, give the claim
# "tare-runs" a volume that every node can write, and apply this. When the Job is
# complete, "tare report /runs/HEAD" on that volume merges the shards.
apiVersion: batch/v1
kind: Job
metadata:
  name: tare
spec:
  completionMode: Indexed
  completions: 4
  parallelism: 4
  backoffLimitPerIndex: 0 # a second try would save its shard twice
  template:
    metadata:
      labels:
        app: tare
    spec:
      restartPolicy: Never
      affinity:
        podAntiAffinity: # two shards on one node would disturb each other
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector:
                matchLabels:
                  app: tare
      containers:
        - name: tare
          image: golang:1.26
          env:
            - { name: TARE_REPOSITORY, value: https://example.com/tare.git }
            - { name: REPOSITORY, value: https://example.com/project.git }
            - { name: BASE, value: v1.4.0 }
            - { name: HEAD, value: v1.5.0 }
            - { name: SHARDS, value: "4" }
          command: [sh, -ec]
          args:
            - |
              git clone --quiet --depth=1 "$TARE_REPOSITORY" /tare
              go -C /tare install ./cmd/tare
              git clone --quiet "$REPOSITORY" /project
              cd /project
              index=`expr "$JOB_COMPLETION_INDEX" + 1`
              TARE_RUNS="/runs/$HEAD" tare ab -base "$BASE" -head "$HEAD" -shard "$index/$SHARDS"
          resources: # equal and whole, so that a static CPU manager grants cores of its own
            requests: { cpu: "2", memory: 4Gi }
            limits: { cpu: "2", memory: 4Gi }
          volumeMounts:
            - { name: runs, mountPath: /runs }
      volumes:
        - name: runs
          persistentVolumeClaim:
            claimName: tare-runs
