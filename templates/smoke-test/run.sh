#!/usr/bin/env bash
# Tries cfn-kube on a real account and cluster, and removes what it made. See docs/smoke-test.md.
set -euo pipefail
: "${AWS_REGION:?}" "${BUCKET:?}" "${CLUSTER_NAME:?}" "${VPC_ID:?}" "${SUBNET_IDS:?}"
here=$(cd "$(dirname "$0")" && pwd)
name="cfn-kube-smoke-$(date +%s)"
failures=0

check() {
  local what=$1
  shift
  if "$@" >&2; then echo "ok      $what"; else echo "FAILED  $what" && failures=$((failures + 1)); fi
}
deploy() {
  aws cloudformation deploy --stack-name "$1" --template-file "$2" --capabilities CAPABILITY_IAM \
    --parameter-overrides "${@:3}"
}
describe() { aws cloudformation describe-stacks --stack-name "$1" --query "Stacks[0].$2" --output text; }
output() { describe "$name" "Outputs[?OutputKey=='$1'].OutputValue"; }
remove() {
  aws cloudformation delete-stack --stack-name "$1" && aws cloudformation wait stack-delete-complete --stack-name "$1"
}
workload() {
  deploy "$name-app" "$here/workload.yaml" "ServiceToken=$token" "KubeConfigPath=$kubeconfig" \
    "ClusterName=$CLUSTER_NAME" "Chart=s3://$BUCKET/${prefix}charts/hello.tgz" "SecretName=$name" "$@"
}
rolls_back() { ! workload Expected=wrong && [ "$(describe "$name-app" StackStatus)" = UPDATE_ROLLBACK_COMPLETE ]; }
names_the_job() {
  aws cloudformation describe-stack-events --stack-name "$name-app" --output text \
    --query "StackEvents[?ResourceStatus=='UPDATE_FAILED'].ResourceStatusReason" | grep 'Job/default/cfn-kube-smoke-'
}
clean_up() {
  local status=$?
  trap - EXIT
  local before=$failures
  check "the workload is deleted" remove "$name-app"
  check "the ssm-secure stack is deleted" remove "$name-ssm"
  # Only the provider can delete its resources, so it stays while any are left.
  if [ "$failures" = "$before" ]; then check "the provider is deleted, network interfaces and all" remove "$name"; fi
  check "the secret is deleted" aws secretsmanager delete-secret --secret-id "$name" --force-delete-without-recovery
  check "the parameter is deleted" aws ssm delete-parameter --name "/$name"
  exit $((status || failures))
}

prefix=$(node "$here/../../dist/cli/main.mjs" publish --bucket "$BUCKET" --json |
  node -p 'JSON.parse(fs.readFileSync(0)).prefix')
secret_arn=$(aws secretsmanager create-secret --name "$name" --secret-string open-sesame --query ARN --output text)
trap clean_up EXIT
aws ssm put-parameter --name "/$name" --type SecureString --value open-sesame >&2
IFS=: read -r _ partition _ _ account _ <<<"$secret_arn"

check "the provider deploys" deploy "$name" "$here/../provider.yaml" "CodeBucket=$BUCKET" "CodeKeyPrefix=$prefix" \
  "ClusterName=$CLUSTER_NAME" "VpcId=$VPC_ID" "SubnetIds=$SUBNET_IDS" "ReadableSecretArns=$secret_arn" \
  "ReadableObjectArns=arn:$partition:s3:::$BUCKET/$prefix*" \
  "ReadableParameterArns=arn:$partition:ssm:$AWS_REGION:$account:parameter/$name"
[ "$failures" = 0 ]
token=$(output ServiceToken)
kubeconfig=$(output KubeConfigPath)

check "a release, a Secrets Manager reference and a Job work" workload
[ "$failures" = 0 ]
check "a failed update rolls back" rolls_back
check "its reason names the Job" names_the_job
check "a wait outlasts one invocation" workload SleepSeconds=960
check "references of the form {{cfn-kube:...}} are resolved" deploy "$name-ssm" "$here/secure-parameter.yaml" \
  "ServiceToken=$token" "ClusterName=$CLUSTER_NAME" "ParameterName=/$name" "SecretName=$name"
