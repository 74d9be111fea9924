# Copy this to .github/workflows/ in a repository that has cfn-kube among its devDependencies.
# The variable PLAN_ROLE_ARN names a role that GitHub may assume, with grantPlan or PlanPolicyArn and nothing else.
name: Check for drift
on:
  schedule:
    - cron: 17 6 * * *
  workflow_dispatch:
permissions:
  contents: read
  id-token: write
jobs:
  drift:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 22
          cache: npm
      - run: npm ci
      - uses: aws-actions/configure-aws-credentials@v4
        with:
          role-to-assume: ${{ vars.PLAN_ROLE_ARN }}
          aws-region: ${{ vars.AWS_REGION }}
      # The run fails if there is drift, and its summary shows it.
      - name: Compare
        run: npx --no cfn-kube drift --stack app --read-only --markdown >> "$GITHUB_STEP_SUMMARY"
