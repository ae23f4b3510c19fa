# shellcheck shell=bash disable=SC2154
# What the prolog, the epilog and the health check share. Sourced, after setting $here and $context.
: "${here:=.}" "${context:=}"

node=${SLURMD_NODENAME:-${HOSTNAME%%.*}}
# For an older gpuvet.conf, and for saying why one cannot be read.
export PATH=${PATH:+$PATH:}/usr/bin:/bin

say() {
  echo "$context: $*"
  logger --tag gpuvet -- "$context${SLURM_JOB_ID:+ of job $SLURM_JOB_ID}: $*" 2>/dev/null
}

leave_alone() {
  say "not tested: $*"
  exit 0
}

# Slurm drains a node for any status but 0, so whatever else ends one of its scripts, only an unfit GPU may give one.
exit_status=0
[[ -z $context ]] || trap 'exit "$exit_status"' EXIT

# shellcheck source=settings.sh
source "$here/settings.sh" || return
# shellcheck source=slurm.sh
source "$here/slurm.sh" || return
# shellcheck source=job-cards.sh
source "$here/job-cards.sh" || return
# shellcheck source=run.sh
source "$here/run.sh" || return

# Opens the lock file as descriptor 9. Whoever can read it can hold the lock, and so put off every test.
open_lock() {
  # With noclobber the shell creates it exclusively, and so follows no link.
  [[ -e $lock || -L $lock ]] || (umask 077 && set -o noclobber && : >"$lock") 2>/dev/null
  [[ ! -L $lock && -f $lock && -O $lock && $(stat --format=%h -- "$lock") == 1 ]] &&
    chmod 600 -- "$lock" && exec 9>>"$lock"
}

# Its argument is the reason. NHC would resume a node that it drained itself, so the health check exits with 0.
drain_and_exit() {
  [[ ${options[*]} == *--inject* ]] && exit
  [[ $context == health-check ]] || exit_status=1
  drain_node "$1"
  exit
}

# Besides one that failed, a card that its driver cannot start, read or open is of no use to a job.
drain_if_unfit() {
  local reason
  [[ $status == 1 && $verdict == FAIL:* ]] && drain_and_exit "${failure#*: }"
  reason=$(describe_finding 'card-not-started|card-unreadable|fabric-not-ready') && drain_and_exit "$reason"
  # A card in exclusive mode does not open either, if a program has taken it since the test began.
  if [[ -n $(metric 'device_finding\{.*code="device-not-opened"') ]] && "$here/../gpus-idle" "${CUDA_VISIBLE_DEVICES:-}"; then
    drain_and_exit "$(describe_finding device-not-opened)"
  fi
}

# Its arguments are the number of cards that there should be, and further options. A card that the test lacked may
# only lack an OpenCL driver, so `gpuvet status`, which needs none, decides whether it is gone.
drain_if_cards_are_gone() {
  local expected=$1 found reason name value policy=()
  shift
  found=$(cards_found)
  [[ -n $found ]] && ((found < expected)) || return 0
  # Slurm counts each MIG instance, and a process sees only one.
  [[ $report == *'"is_partition": true'* && $report == *'"source": "NVML"'* ]] && return
  # Slurm may count the parts of a card, and only OpenCL shows those.
  ((found > 0)) || expected=1
  [[ " ${options[*]} " == *' --strict '* ]] && policy=(--strict)
  for name in --fail-on --ignore --since; do
    find_option "$name"
    for value in "${given[@]}"; do policy+=("$name" "$value"); done
  done
  run_gpuvet status "${policy[@]}" "$@" --expect-devices "$expected"
  [[ $verdict == PASS:* ]] || record_run
  drain_if_unfit
  # With every card in the test, a driver that crashes or hangs would be one that they do not need.
  reason=$(describe_finding broken-driver) && drain_and_exit "$reason"
}

# When a card is lost, the next takes its number, and a test of the job's numbers would pass on other cards. So the
# whole node is read first. What else its cards have on record is no concern of this job.
drain_if_node_lacks_a_card() {
  runs_in_job && return
  local variables_to_unset=(--unset={{CUDA,ROCR,HIP}_VISIBLE_DEVICES,ZE_AFFINITY_MASK,GPU_DEVICE_ORDINAL})
  local expected reason count_option=()
  expected=$(gpus_in_slurm)
  ((expected > 0)) && [[ ${CUDA_VISIBLE_DEVICES:-} != *MIG-* ]] && count_option=(--expect-devices "$expected")
  run_gpuvet status "${count_option[@]}"
  # Slurm may count the parts of a card, which only OpenCL shows, and under MIG not even that. Nor is a count trusted
  # where the PCI bus cannot be seen, as in a sandbox.
  local codes='card-not-started|card-without-driver'
  [[ $report == *'"pci_id": "'* && $report != *'"is_partition": true'* ]] && codes+='|missing-device'
  reason=$(describe_finding "$codes") || return 0
  record_run
  drain_and_exit "$reason"
}

# A hang must be named before the deadline ends the test. The usual timeout, 15 s, needs a deadline of 30.
hang_seconds() { echo $((deadline_seconds >= 30 ? 15 : deadline_seconds < 3 ? 1 : deadline_seconds * 5 / 12)); }

# Its arguments are further options. A --hang-timeout of the site's comes later, and so counts.
run_test() {
  run_gpuvet --hang-timeout "$(hang_seconds)" "${options[@]}" "$@"
  record_run
}

# Its arguments are further options.
test_job_gpus() {
  [[ -n ${SLURM_JOB_GPUS:-} ]] || exit 0
  # A health check that began before this job still holds the GPUs.
  { open_lock && flock --shared --wait 60 9; } || leave_alone "cannot lock $lock"
  drain_if_node_lacks_a_card
  shares_gpu && leave_alone "the job shares its GPU"

  # These scripts run outside the job's cgroup, so the numbers are the whole node's.
  local numbers
  numbers=$(driver_numbers_of_job) || leave_alone "slurmd -G does not say which cards are the job's"
  export CUDA_DEVICE_ORDER=PCI_BUS_ID
  export CUDA_VISIBLE_DEVICES=${numbers:-${CUDA_VISIBLE_DEVICES:-$SLURM_JOB_GPUS}}
  export ROCR_VISIBLE_DEVICES=${numbers:-${ROCR_VISIBLE_DEVICES:-$SLURM_JOB_GPUS}}
  export ZE_AFFINITY_MASK=${ZE_AFFINITY_MASK:-$SLURM_JOB_GPUS}
  unset GPU_DEVICE_ORDINAL # AMD's driver would apply it to what ROCR_VISIBLE_DEVICES has left
  "$here/../gpus-idle" "$CUDA_VISIBLE_DEVICES" || leave_alone "a program is using the job's GPUs"
  # A card that the settings name may be another job's.
  options_choose_cards && options=("${others[@]}")

  # A driver that ignores those variables would offer other jobs' GPUs too.
  local allocated visible
  IFS=, read -ra allocated <<<"$SLURM_JOB_GPUS"
  visible=$(timeout --kill-after=1 30 "$program" devices --format json 2>/dev/null 9>&- | grep -cE '"kind": "(gpu|accelerator)"')
  ((visible <= ${#allocated[@]})) || leave_alone "OpenCL shows $visible GPUs, and the job has ${#allocated[@]}"

  local expected=${#allocated[@]}
  [[ $CUDA_VISIBLE_DEVICES == *MIG-* ]] && expected=1
  run_test "$@"
  drain_if_unfit
  drain_if_cards_are_gone "$expected" "$@"
}

# What a short test could not settle is left to one of the usual length, for which nobody waits.
retest_at_length_and_exit() {
  say "the time was too short, so the test is repeated in the background"
  exec 9>&-
  setsid --fork "$here/health-check" </dev/null &>/dev/null
  exit
}

# A driver that takes longer than a short hang timeout to start looks broken, and a card that takes as long to open
# looks hung, though none of its checks is.
was_slow_to_start() {
  case $verdict in
    INCONCLUSIVE:*) [[ -z $(metric 'check_status\{.*status="pass"') ]] ;;
    'FAIL: hang'*) [[ -z $(metric 'check_status\{.*status="(fail|hung)"') ]] ;;
    *) return 1 ;;
  esac
}

# Its argument is the longest that the test itself may take, in seconds.
test_idle_node() {
  local most_seconds=${1:-30} state expected began
  [[ $most_seconds =~ ^[1-9][0-9]*$ ]] || leave_alone "its argument, $most_seconds, is not a number of seconds"
  open_lock || leave_alone "cannot lock $lock"
  flock --exclusive --nonblock 9 || leave_alone "another test is running"
  state=$(node_field %T)
  # Marks and flags may follow, as in idle~ and idle+cloud. With some flags the node is not free, or not ours.
  [[ $state == idle* && $state != *@(drain|completing|fail|reboot|[@^])* ]] || leave_alone "the node is ${state:-in an unknown state}"
  "$here/../gpus-idle" || leave_alone "a program is using the GPUs"
  expected=$(gpus_in_slurm)

  local is_short=$((most_seconds < deadline_seconds && most_seconds < 30))
  ((deadline_seconds <= most_seconds)) || deadline_seconds=$most_seconds
  began=$SECONDS
  run_test
  # A node without GPUs may still have a driver's libraries, which then give errors.
  [[ $expected == 0 && $(cards_found) == 0 ]] && exit
  ((is_short && SECONDS - began >= $(hang_seconds))) && was_slow_to_start && retest_at_length_and_exit
  drain_if_unfit
  # Only where Slurm does not manage the node's GPUs does the number in the settings count.
  [[ $expected == 0 && $cards_in_settings =~ ^[1-9][0-9]*$ ]] && expected=$cards_in_settings
  options_choose_cards || drain_if_cards_are_gone "$expected"
  # A card may have begun to hang too late for the timeout.
  ((is_short)) && has_finding deadline && retest_at_length_and_exit
}
