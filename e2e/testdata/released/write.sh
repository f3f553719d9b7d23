#!/usr/bin/env bash
# Usage: write.sh SPAWNER. Has that binary write the files beside this one. It needs curl, jq, psql and pg_dump.
set -euo pipefail
binary=$(realpath "$1") out=$(dirname "$(realpath "$0")") url=http://127.0.0.1:19337
snapshot_schema=969a23994bfb1c11 # that binary's stateSchema()
work=$(mktemp -d) && chmod 755 "$work" && cd "$work" && cp -r "$out/network" .
export SPAWNER_DATA_DIR=$work/data
trap '"$binary" down && rm -r "$work"' EXIT

spawner() { "$binary" "$@"; }
await() { until "$@" &> /dev/null; do sleep 0.1; done; }
api() { curl -fsS -H 'X-Network-ID: default' -H "X-Network-Secret: $(cat data/network-secret)" "$url/api/v1/$1" "${@:2}"; }
sql() { "$1" -h "$work/data/postgres/data" -U spawner -d postgres "${@:2}"; }
player() { printf '00000000-0000-4000-8000-%012d' "$1"; }
running() { api "instances?groupId=$1" | jq -er '.items[] | select(.lifecycleState == "STARTING") | .instanceId'; }
report() { curl -fsS -H "Authorization: Bearer $token" "$url/api/v1/instances/$server/events" -d "$1" "${@:2}"; }

# Readies a group's new server, and sets server and token.
ready() {
  await running "$1"
  server=$(running "$1")
  local file=${2:-data/agent/instances/$server/data}/token
  await test -s "$file"
  token=$(cat "$file")
  report '{"type": "SERVER_READY"}'
}

# Starts a duel of two players, and sets session.
play() {
  for n in "$@"; do spawner queues join duel "$(player "$n")"; done
  ready duel
  session=$(api "instances/$server/assignment" | jq -r .sessionId)
  for n in "$@"; do report '{"type": "PLAYER_JOINED", "playerId": "'"$(player "$n")"'"}'; done
  for type in GAME_STARTING GAME_STARTED; do report '{"type": "'$type'", "sessionId": "'"$session"'"}'; done
}
finish() {
  report '{"type": "GAME_FINISHED", "sessionId": "'"$session"'", "results": {"winner": "red"}}'
  spawner servers stop "$server" --force
  await test ! -e "data/agent/instances/$server"
}

"$binary" up --dir network --listen "${url#http://}" --name first --id home --runtime process --cpu 4 --memory 8G --ports 19400-19409 &
up=$!
await spawner status
echo 'open sesame' | spawner secret set DB
viewer=$(spawner key create watcher --role viewer) rival=$(spawner network create rival)
spawner blueprints create paper --software paper --minecraft 1.21.4
spawner groups create Shop --blueprint paper --max-memory 2G --scaling-max 3 --tags shops --properties '{"floors": [1, 2.50]}' --deny-hosts attic

world=data/agent/worlds/default/survival/data
ready survival $world
api "instances/$server/console" -d '{"line": "build a castle"}'
spawner world backup survival world.tar.gz
api "instances/$server/console" -d '{"line": "build a tower"}'

# Enough events to fill a segment of the search index, most of which are then pruned.
report "$(jq -n '{type: "HEARTBEAT", playerIds: [range(1000; 1955) | "00000000-0000-4000-8000-00000000\(.)"]}')"
play 1 2 && finish
play 3 4
sleep 6 # for the read models, which pruning never passes
spawner audit prune --older-than 0s
finish && finished=$session

# A later apply, which a restart with the unchanged directory must not undo.
cp -r network later && echo 'priority: 7' >> later/groups/squads.yml && spawner apply later
play 5 6

# A snapshot is due only after 200,000 events, but a rebuild writes one in place of one that is damaged.
sql psql -c "INSERT INTO snapshots SELECT network, position, hash, '$snapshot_schema', '' FROM log_heads WHERE network = 'default'"
spawner projections rebuild
ticket=$(api queue/entries -H 'X-Request-ID: request-1' -d '{"groupId": "squads", "partyId": "late", "players": ["'"$(player 7)"'"]}' | jq -r .entryId)
sleep 6
spawner audit verify
head=$(spawner audit verify | grep -oE '^Head +\S+' | awk '{print $2}')
spawner backup backup.zip

# The agent's files are taken once it has stopped, and the database while its controller still runs.
sql pg_dump --inserts --no-owner | grep -v '^\\' | gzip -9n > database.sql.gz
kill $up && wait $up
tar -czf data.tar.gz -C data --exclude=./postgres --exclude=console --owner=0 --group=0 .
jq -n --arg head "$head" --arg finished "$finished" --arg running "$session" --arg server "$server" --arg token "$token" \
  --arg ticket "$ticket" --arg viewer "$viewer" --arg rival "$rival" '$ARGS.named' > facts.json
install -m 644 backup.zip world.tar.gz database.sql.gz data.tar.gz facts.json "$out"
