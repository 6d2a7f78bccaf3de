- id: terrata-audit
  name: Check provider versions for known bugs
  description: Fails if a commit's change of a lock file walks into a known bug. It needs terrata on the PATH.
  language: system
  # A repository's first commit has nothing to be compared with.
  entry: sh -c 'git rev-parse --quiet --verify HEAD >/dev/null || exit 0; exec terrata audit --base-ref HEAD "$@"' sh
  files: (^|/)\.terraform\.lock\.hcl$
  pass_filenames: false
