# What every recipe shares. Source it after setting WORK, the folder for all that a recipe writes.
# shellcheck shell=bash
set -euo pipefail

REPO=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
[ ! -d "$REPO/.venv/bin" ] || [ -n "${VIRTUAL_ENV:-}" ] || PATH="$REPO/.venv/bin:$PATH"
PLUGIN=(--user-dir "$REPO/guided_fairseq" --task guided_summarization)
mkdir -p "$WORK/done"

# stage NAME COMMAND...: runs the command unless an earlier run finished it.
stage() {
    local name=$1
    shift
    if [ -e "$WORK/done/$name" ]; then
        echo "== $name: already done" >&2
        return
    fi
    echo "== $name" >&2
    "$@"
    touch "$WORK/done/$name"
}

# generate FLAGS...: decodes the test split into $WORK/test.hypo, in the order of its rows.
generate() {
    fairseq-generate "$WORK/bin" "${PLUGIN[@]}" --path "$WORK/model/checkpoint_best.pt" \
        --results-path "$WORK" "$@"
    # fairseq prints batch by batch; each D- line starts with its row's number.
    grep -a '^D-' "$WORK/generate-test.txt" | cut -c 3- | sort -n | cut -f 3 >"$WORK/test.hypo.new"
    mv "$WORK/test.hypo.new" "$WORK/test.hypo"
}
