import * as core from '@actions/core'

async function create() {
  if (!core.getInput('client-id')) core.getInput('app-id', {required: true})
  core.getInput('private-key', {required: true})
  const permissions = Object.entries(process.env)
    .filter(([name, level]) => name.startsWith('INPUT_PERMISSION-') && level)
    .map(([name, level]) => `${name.replace('INPUT_PERMISSION-', '').toLowerCase()}: ${level}`)
  const {port} = new URL(process.env.GITHUB_SERVER_URL)
  const answer = await fetch(`http://127.0.0.1:${port}/app-token`, {method: 'POST', body: JSON.stringify(permissions)})
  const {token, slug} = await answer.json()
  core.setSecret(token)
  core.setOutput('token', token)
  core.setOutput('app-slug', slug)
}

create().catch(error => core.setFailed(error.message))
