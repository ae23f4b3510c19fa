# shellcheck shell=bash
# What the prolog, the epilog and the health check share. Sourced, after setting $here and $context.
# There is no `set -e`: Slurm drains a node for any status but 0, and only a failed GPU may do that.
: "${here:=.}" "${context:=}"

node=${SLURMD_NODENAME:-${HOSTNAME%%.*}}
# shellcheck source=gpuvet.conf
source "$here/gpuvet.conf" || exit 0
export PATH

say() {
  echo "$context: $*"
  logger --tag gpuvet -- "$context${SLURM_JOB_ID:+ of job $SLURM_JOB_ID}: $*" 2>/dev/null
}

leave_alone() {
  say "not tested: $*"
  exit 0
}

# Opens the lock file as descriptor 9. Whoever can read it can hold the lock, and so put off every test.
open_lock() {
  # With noclobber the shell creates it exclusively, and so follows no link.
  [[ -e $lock || -L $lock ]] || (umask 077 && set -o noclobber && : >"$lock") 2>/dev/null
  [[ ! -L $lock && -f $lock && -O $lock && $(stat --format=%h -- "$lock") == 1 ]] &&
    chmod 600 -- "$lock" && exec 9>>"$lock"
}

# Returns 1 for a failed GPU, after draining the node, and 0 for all else.
test_and_drain() {
  local output status verdict
  output=$(timeout --kill-after=1 $((deadline_seconds + 2)) \
    "$program" "${options[@]}" --quiet --deadline "$deadline_seconds" 2>&1 9>&-)
  status=$?
  verdict=$(grep -E '^(PASS|FAIL|INCONCLUSIVE): ' <<<"$output" | tail -n 1)
  say "${verdict:-gpuvet ended with status $status: ${output:0:200}}"
  [[ $status == 1 && $verdict == FAIL:* && ${options[*]} != *--inject* ]] || return 0

  verdict=${verdict#FAIL: }
  verdict=${verdict//\"/}
  timeout 10 scontrol update "NodeName=$node" State=DRAIN "Reason=gpuvet: ${verdict:0:232}" ||
    say "scontrol could not drain $node"
  return 1
}

test_job_gpus() {
  [[ -n ${SLURM_JOB_GPUS:-} ]] || exit 0
  # A health check that began before this job still holds the GPUs.
  { open_lock && flock --shared --wait 60 9; } || leave_alone "cannot lock $lock"
  [[ -z ${CUDA_MPS_ACTIVE_THREAD_PERCENTAGE:-}${SLURM_SHARDS_ON_NODE:-} ]] ||
    leave_alone "the job shares its GPU"

  # These scripts run outside the job's cgroup, so Slurm gives them the node's own numbers, in PCI order.
  export CUDA_DEVICE_ORDER=PCI_BUS_ID
  export CUDA_VISIBLE_DEVICES=${CUDA_VISIBLE_DEVICES:-$SLURM_JOB_GPUS}
  export ROCR_VISIBLE_DEVICES=${ROCR_VISIBLE_DEVICES:-$SLURM_JOB_GPUS}
  unset GPU_DEVICE_ORDINAL # AMD's driver would apply it to what ROCR_VISIBLE_DEVICES has left
  "$here/../gpus-idle" "$CUDA_VISIBLE_DEVICES" || leave_alone "a program is using the job's GPUs"

  # A driver that ignores those variables would offer other jobs' GPUs too.
  local allocated listing visible
  IFS=, read -ra allocated <<<"$SLURM_JOB_GPUS"
  listing=$(timeout --kill-after=1 30 "$program" devices --format json 2>/dev/null 9>&-)
  visible=$(grep -cE '"kind": "(gpu|accelerator)"' <<<"$listing")
  ((visible <= ${#allocated[@]})) || leave_alone "OpenCL shows $visible GPUs, and the job has ${#allocated[@]}"

  test_and_drain
}

test_idle_node() {
  open_lock || leave_alone "cannot lock $lock"
  flock --exclusive --nonblock 9 || leave_alone "another test is running"
  local state
  state=$(timeout 5 sinfo --all --Node --noheader "--nodes=$node" --format=%T | sort -u)
  [[ $state == idle ]] || leave_alone "the node is ${state:-in an unknown state}"
  "$here/../gpus-idle" || leave_alone "a program is using the GPUs"

  ((deadline_seconds <= 30)) || deadline_seconds=30
  test_and_drain
}
