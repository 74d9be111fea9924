# Copy this to .github/workflows/ in a repository that has cfn-kube among its devDependencies.
# The variable PLAN_ROLE_ARN names a role that GitHub may assume, with grantPlan or PlanPolicyArn and nothing else.
name: Comment the cluster's diff
on: [pull_request]
permissions:
  contents: read
  id-token: write
  pull-requests: write
jobs:
  diff:
    # A fork's run gets no token for AWS.
    if: github.event.pull_request.head.repo.full_name == github.repository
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
      # For a CDK app, run `npx --no cdk synth` first, and compare cdk.out. A difference, code 1, is no failure.
      - name: Compare
        run: npx --no cfn-kube diff templates/app.yaml --stack app --read-only --markdown > diff.md || [ $? -eq 1 ]
      - name: Comment
        if: ${{ !cancelled() }}
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
        # A comment holds 65,536 characters. The deletions come first, and the run's summary has the rest.
        run: |
          [ -s diff.md ] || echo 'cfn-kube diff failed. See the log of this run.' > diff.md
          cat diff.md >> "$GITHUB_STEP_SUMMARY"
          head -c 65000 diff.md | gh pr comment "$NUMBER" --body-file - --edit-last --create-if-none
