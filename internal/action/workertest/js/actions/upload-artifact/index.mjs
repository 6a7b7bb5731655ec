import artifacts from '@actions/artifact'
import * as core from '@actions/core'
import * as glob from '@actions/glob'
import fs from 'node:fs'
import path from 'node:path'

// The archive's paths start at the deepest folder that holds every search path.
function rootOf(searched, files) {
  let root = searched[0] === files[0] ? path.dirname(files[0]) : searched[0]
  while (searched.some(other => path.relative(root, other).startsWith('..'))) root = path.dirname(root)
  return root
}

async function upload() {
  const name = core.getInput('name')
  const pattern = core.getInput('path', {required: true})
  const globber = await glob.create(pattern, {excludeHiddenFiles: !core.getBooleanInput('include-hidden-files')})
  const files = (await globber.glob()).filter(file => !fs.statSync(file).isDirectory())
  if (files.length === 0) {
    const report = {warn: core.warning, error: core.setFailed, ignore: core.info}[core.getInput('if-no-files-found')]
    return report(`No files were found with the provided path: ${pattern}. No artifacts will be uploaded.`)
  }
  // The real action goes on after any failure to delete, too.
  if (core.getBooleanInput('overwrite')) await artifacts.deleteArtifact(name).catch(error => core.debug(error.message))
  const retentionDays = Number(core.getInput('retention-days')) || undefined
  const {id} = await artifacts.uploadArtifact(name, files, rootOf(globber.getSearchPaths(), files), {retentionDays})
  core.setOutput('artifact-id', id)
}

upload().catch(error => core.setFailed(error.message))
