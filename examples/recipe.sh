# What every recipe shares. Source it after setting WORK, the folder for all that a recipe writes.
# shellcheck shell=bash
set -euo pipefail

REPO=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
[ ! -d "$REPO/.venv/bin" ] || [ -n "${VIRTUAL_ENV:-}" ] || PATH="$REPO/.venv/bin:$PATH"
PLUGIN=(--user-dir "$REPO/guided_fairseq" --task guided_summarization)
mkdir -p "$WORK/done"
WORK=$(cd "$WORK" && pwd)
GPUS=${GPUS:-1}
# The words of every stage so far, one a line. A stage is reused only if they all are the same.
OPTIONS=

fail() {
    echo "$(basename "$0"): $*" >&2
    exit 2
}

# one_of VARIABLE CHOICES...
one_of() {
    [[ " ${*:2} " == *" ${!1} "* ]] || fail "$1 must be one of: ${*:2}. It is ${!1}."
}

[[ $GPUS =~ ^[1-9][0-9]*$ ]] || fail "GPUS must be a whole number of 1 or more, not $GPUS."

command -v fairseq-train >/dev/null ||
    fail "training needs fairseq. With a C++ compiler, run: pip install \"${REPO}[train]\""

# Every training logs to TensorBoard. That changes no result, so it is not among a stage's options.
LOGGING=(--tensorboard-logdir "$WORK/tensorboard")
# Unless it is told, fairseq takes every GPU that it sees, which would multiply the batch.
fairseq-train() { command fairseq-train "$1" "${LOGGING[@]}" --distributed-world-size 1 "${@:2}"; }

# depends_on WORDS...: what the next stages depend on, beyond the words of their commands.
depends_on() {
    local word
    for word; do
        word=${word//"$WORK"/WORK}
        OPTIONS+=${word//"$REPO"/REPO}$'\n'
    done
}

# contents PATH...: a checksum of these files and folders, for depends_on. They may move, but two
# files may not trade places.
contents() {
    local path
    for path; do
        if [ -d "$path" ]; then
            (cd "$path" && find -L . -mindepth 1 \( -samefile "$WORK" -o -name '.*' \) -prune \
                -o -type f -exec cksum {} + | LC_ALL=C sort)
        else
            cksum <"$path"
        fi
    done | cksum
}

has_these_options() {
    [ -e "$1" ] && [ "$(cat "$1")"$'\n' = "$OPTIONS" ]
}

refuse_other_options() {
    ! has_these_options "$2" || return 0
    diff "$2" <(printf %s "$OPTIONS") >&2 || true
    fail "the stage $1 in $WORK was run with other options or data (< then, > now)." \
        "Use a new folder, or remove $2 and what that stage wrote."
}

# fairseq writes one checkpoint whole, and then copies it to its other names. A kill can cut a copy.
mend_cut_checkpoints() {
    local copy file whole
    while IFS= read -r -d '' copy; do
        ! python -m zipfile --list "$copy" &>/dev/null || continue
        whole=
        for file in "${copy%/*}"/checkpoint*.pt; do
            [ "$file" -nt "$whole" ] && python -m zipfile --list "$file" &>/dev/null && whole=$file
        done
        [ -z "$whole" ] || cp "$whole" "$copy"
    done < <(find "$WORK" \( -name checkpoint_best.pt -o -name checkpoint_last.pt \) -print0)
}

# stage NAME COMMAND...: runs the command unless an earlier run finished it. Stops if an earlier
# run had other options, as fairseq-train would go on from that run's checkpoint.
stage() {
    local name=$1 finished=$WORK/done/$1 started=$WORK/done/$1.started
    shift
    depends_on "$@"
    if [ -e "$finished" ]; then
        refuse_other_options "$name" "$finished"
        echo "== $name: already done" >&2
        return
    fi
    if [ -e "$started" ] && [ -n "$(find "$WORK" -name 'checkpoint_*.pt' -newer "$started")" ]; then
        refuse_other_options "$name" "$started"
        mend_cut_checkpoints
    else
        printf %s "$OPTIONS" >"$started"
    fi
    echo "== $name" >&2
    "$@"
    mv "$started" "$finished"
}

# quick_stage NAME COMMAND...: a stage that replaces its output, so other options just run it again.
quick_stage() {
    local before=$OPTIONS
    depends_on "${@:2}"
    has_these_options "$WORK/done/$1" || rm -f "$WORK/done/$1" "$WORK/done/$1.started"
    OPTIONS=$before
    stage "$@"
}

# share STEPS: how many of an update's steps fall to each GPU.
share() { echo $((($1 + GPUS - 1) / GPUS)); }

# like_the_authors UPDATES: sets TRAINING and SIZE to the flags that GSum's authors gave their BART.
like_the_authors() {
    TRAINING=(--criterion fused_cross_entropy --label-smoothing 0.1
        --optimizer fused_adamw --adam-betas '(0.9, 0.999)' --weight-decay 0.01 --clip-norm 0.1
        --lr 3e-5 --lr-scheduler polynomial_decay --warmup-updates 500 --total-num-update "$1"
        --dropout 0.1 --attention-dropout 0.1)
    # Their 2,048 tokens a step count the source alone; ours count its guidance too.
    SIZE=(--precision bf16 --max-update "$1" --max-guidance-positions 512
        --max-tokens 2304 --update-freq "$(share 32)")
}

# on_every_gpu train|generate ARGUMENTS...: runs that fairseq command in $GPUS processes. LAUNCHER
# is a command that starts them, such as srun; the default is torchrun, on this machine.
on_every_gpu() {
    local launcher=(env RANK=0 LOCAL_RANK=0)
    if [ -n "${LAUNCHER:-}" ]; then
        read -ra launcher <<<"$LAUNCHER"
    elif [ "$GPUS" -gt 1 ]; then
        launcher=(torchrun --standalone --local-addr 127.0.0.1 --nproc-per-node "$GPUS" --no-python)
    fi
    [ "$1" != train ] || set -- train "$2" "${LOGGING[@]}" "${@:3}"
    "${launcher[@]}" "$REPO/examples/worker.sh" "$GPUS" "$@"
}

# decode FOLDER CHECKPOINT FLAGS...: the test split of FOLDER/bin into FOLDER/test.hypo, in the
# order of its rows.
decode() {
    local folder=$1 checkpoint=$2
    shift 2
    rm -rf "$folder/shards" "$folder/test.hypo"
    on_every_gpu generate "$folder/shards" "$folder/bin" "${PLUGIN[@]}" --path "$checkpoint" "$@"
    python "$REPO/examples/merge_shards.py" "$folder/bin" "$folder"/shards/*/generate-test.txt \
        --output "$folder/test.hypo"
}

# generate FLAGS...: the same for WORK and its best checkpoint.
generate() {
    decode "$WORK" "$WORK/model/checkpoint_best.pt" "$@"
}
