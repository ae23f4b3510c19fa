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

# The same in the order of SLURM_JOB_GPUS. Empty where slurmd does not answer.
files_in_slurm() {
  local list
  list=$(timeout --kill-after=1 20 slurmd -G -N "$node" 2>&1 9>&- | sed -n 's/.*Gres Name=gpu .* File=\([^ ]*\).*/\1/p')
  [[ -z $list ]] || scontrol show hostnames "${list//$'\n'/,}"
}

# Otherwise a job finds its cards by Slurm's numbers, whichever files those stand for.
slurm_confines_jobs() {
  (($(timeout 5 scontrol show config 2>/dev/null | grep -ciE '^(ConstrainDevices *= *yes|TaskPlugin *=.*cgroup)') == 2))
}

# Prints the driver's numbers of the job's cards, or nothing where Slurm's variables hold. Fails if it cannot tell.
driver_numbers_of_job() {
  local in_driver in_slurm index line numbers=''
  in_driver=$(files_in_driver)
  [[ -n $in_driver && ${CUDA_VISIBLE_DEVICES:-} != *@(MIG|GPU)-* ]] && ! runs_in_job && slurm_confines_jobs || return 0
  mapfile -t in_slurm < <(files_in_slurm)
  if ((${#in_slurm[@]} == 0)); then
    sort --check=quiet -V <<<"$in_driver"
    return
  fi
  for index in ${SLURM_JOB_GPUS//,/ }; do
    line=$(grep -nxF -- "${in_slurm[index]:-none}" <<<"$in_driver") || return 0
    numbers+=,$((${line%%:*} - 1))
  done
  echo "${numbers#,}"
}
