# shellcheck shell=bash disable=SC2154
# Which cards a job has. Slurm numbers them by the device files in gres.conf, and the drivers in an order of their own.

# With PrologFlags=RunInJob, only the job's cards can be seen.
runs_in_job() { grep -qs /step_ "${GPUVET_SYSTEM_ROOT:-}/proc/self/cgroup"; }

# The cards' device files, in the order of CUDA_VISIBLE_DEVICES (by PCI address) or else of ROCR_VISIBLE_DEVICES.
files_in_driver() {
  local root=${GPUVET_SYSTEM_ROOT:-}
  grep -LsE '^(GPU Excluded|Blacklisted):\s*Yes' "$root"/proc/driver/nvidia/gpus/*/information |
    xargs -r -d '\n' sed -n 's|^Device Minor:\s*|/dev/nvidia|p' | grep . && return
  compgen -G "$root/sys/class/kfd/kfd/topology/nodes/*/properties" | sort -V |
    xargs -r -d '\n' sed -n 's|^drm_render_minor \([1-9]\)|/dev/dri/renderD\1|p'
}

# The files in gres.conf, in the order of SLURM_JOB_GPUS. Empty where slurmd does not answer.
files_in_slurm() {
  local list
  list=$(timeout --kill-after=1 20 slurmd -G -N "$node" 2>&1 9>&- | sed -n 's/.*Gres Name=gpu .* File=\([^ ]*\).*/\1/p')
  [[ -z $list ]] || scontrol show hostnames "${list//$'\n'/,}"
}

# Otherwise a job finds its cards by Slurm's numbers, whichever files those stand for.
slurm_confines_jobs() {
  local slurm_conf=${SLURM_CONF:-/etc/slurm/slurm.conf}
  grep -qsiE '^[^#]*ConstrainDevices\s*=\s*"?yes' "${slurm_conf%/*}/cgroup.conf" &&
    ! timeout 5 scontrol show config 2>/dev/null | grep '^TaskPlugin *=' | grep -qv cgroup
}

# Prints the driver's numbers of the job's cards, or nothing where Slurm's variables hold. Fails if it cannot tell.
driver_numbers_of_job() {
  local in_driver listed in_slurm index line numbers=''
  in_driver=$(files_in_driver)
  [[ -n $in_driver && ${CUDA_VISIBLE_DEVICES:-} != *@(MIG|GPU)-* ]] && ! runs_in_job && slurm_confines_jobs || return 0
  listed=$(files_in_slurm)
  if [[ -z $listed ]]; then
    sort --check=quiet -V <<<"$in_driver"
    return
  fi
  # With MultipleFiles or MIG, one of Slurm's numbers has further files.
  mapfile -t in_slurm < <(grep -xF -- "$in_driver" <<<"$listed")
  for index in ${SLURM_JOB_GPUS//,/ }; do
    line=$(grep -nxF -- "${in_slurm[index]:-none}" <<<"$in_driver") || return 0
    numbers+=,$((${line%%:*} - 1))
  done
  echo "${numbers#,}"
}
