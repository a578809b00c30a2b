concurrency: 2
handlers:
  archive:
    script: archive.sh
    cwd: ../..
    env:
      TARGET: data/archives
    timeout: 10m
