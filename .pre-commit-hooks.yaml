- id: terrata-audit
  name: Check provider versions for known bugs
  description: Fails if a commit's change of provider versions walks into a known bug. It needs terrata on the PATH.
  language: system
  entry: terrata audit
  args: [--base-ref, HEAD]
  files: (^|/)\.terraform\.lock\.hcl$|\.(tf|tofu)(\.json)?$
  pass_filenames: false
