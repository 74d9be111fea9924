#!/usr/bin/env bash
# Installs the package outside the checkout with npm, under the Node on PATH, and uses it as a user would.
#   check-install.sh       what was last built, through `npm pack`
#   check-install.sh git   the last commit, from a git URL. npm builds it first, which takes minutes
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

case "${1:-pack}" in
  pack) package=$work/$(npm pack --silent --ignore-scripts "$root") ;;
  git) package=git+file://$root ;;
  *) echo "Usage: $0 [git]" >&2 && exit 2 ;;
esac

echo '{ "private": true }' >package.json
npm install --prefer-offline --no-audit --no-fund "$package"
cp "$root"/test/cdk/fixtures/user-app.* .
for app in user-app.cjs user-app.mjs; do CDK_OUTDIR="out-$app" node "$app"; done
node_modules/.bin/cfn-kube try node_modules/cfn-kube/templates/examples/hello.yaml
echo "Installed from ${1:-pack} under Node $(node --version): ok"
