#!/usr/bin/env bash
# Installs the last commit outside the checkout, from a git URL and from `npm pack`, and uses it as a user would.
# It needs the npm registry and takes minutes, so CI runs test/cdk/package.test.ts in its place.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

use() {
  mkdir "$work/$1" && cd "$work/$1"
  echo '{ "private": true }' >package.json
  npm install --no-audit --no-fund "$2"
  cp "$root"/test/cdk/fixtures/user-app.* .
  for app in user-app.cjs user-app.mjs; do CDK_OUTDIR="out-$app" node "$app"; done
  examples=node_modules/cfn-kube/templates/examples
  npx --no-install cfn-kube try "$examples/hello.yaml" "$examples/hello-v2.yaml"
  echo "Installed from $1 under Node $(node --version): ok"
}

use git "git+file://$root"
git clone --quiet "$root" "$work/clone"
cd "$work/clone"
use pack "$PWD/$(npm pack --silent)"
