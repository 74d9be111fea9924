# Copy this to .github/workflows/ in a repository that has cfn-kube among its devDependencies.
name: Lint templates
on: [pull_request]
permissions:
  contents: read
jobs:
  lint:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 22
          cache: npm
      - run: npm ci
      # For a CDK app, run `npx --no cdk synth` first, and lint cdk.out.
      - run: npx --no cfn-kube lint --strict templates/
