// Mocha's spec reporter, which also leaves its counts where `npm test` adds them up.
const { writeFileSync } = require('atomically');
const { reporters } = require('mocha');

module.exports = class extends reporters.Spec {
  constructor(runner, options) {
    super(runner, options);
    runner.once('end', () => {
      const { passes: passed, failures: failed, pending: skipped } = runner.stats;
      writeFileSync(process.env.BATON_TEST_TALLY, JSON.stringify({ passed, failed, skipped }));
    });
  }
};
