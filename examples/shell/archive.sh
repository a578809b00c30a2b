#!/bin/sh
set -eu
mkdir -p "$TARGET"
tar -czvf "$TARGET/$DOWNBEAT_RUN_ID.tar.gz" -- "$DOWNBEAT_INPUT_FOLDER"
