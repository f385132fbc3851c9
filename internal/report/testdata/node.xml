<?xml version="1.0" encoding="utf-8"?>
<testsuites>
	<testcase name="/workspace/test/broken.test.js" time="0.269297" classname="test" failure="test failed">
		<failure type="testCodeFailure" message="test failed">
[Error: test failed] { code: 'ERR_TEST_FAILURE', failureType: 'testCodeFailure', cause: 'test failed', exitCode: 1, signal: null }
		</failure>
	</testcase>
	<testsuite name="cart" time="0.008392" disabled="0" errors="0" tests="4" failures="2" skipped="2" hostname="sandbox">
		<testsuite name="empty" time="0.001190" disabled="0" errors="0" tests="1" failures="0" skipped="0" hostname="sandbox">
			<testcase name="adds" time="0.000616" classname="test"/>
		</testsuite>
		<testsuite name="full" time="0.006204" disabled="0" errors="0" tests="1" failures="1" skipped="0" hostname="sandbox">
			<testcase name="adds" time="0.005889" classname="test" failure="Expected values to be strictly equal:2 !== 3">
				<failure type="testCodeFailure" message="Expected values to be strictly equal:2 !== 3">
Error [ERR_TEST_FAILURE]: Expected values to be strictly equal:

2 !== 3

    at new Promise (&lt;anonymous>)
    at Array.map (&lt;anonymous>) {
  code: 'ERR_TEST_FAILURE',
  failureType: 'testCodeFailure',
  cause: AssertionError [ERR_ASSERTION]: Expected values to be strictly equal:
  
  2 !== 3
  
      at TestContext.&lt;anonymous> (/workspace/test/cart.test.js:7:14)
      at Test.runInAsyncScope (node:async_hooks:206:9)
      at Test.run (node:internal/test_runner/test:796:25)
      at Test.start (node:internal/test_runner/test:702:17)
      at node:internal/test_runner/test:1133:71
      at node:internal/per_context/primordials:482:82
      at new Promise (&lt;anonymous>)
      at new SafePromise (node:internal/per_context/primordials:450:29)
      at node:internal/per_context/primordials:482:9
      at Array.map (&lt;anonymous>) {
    generatedMessage: true,
    code: 'ERR_ASSERTION',
    actual: 2,
    expected: 3,
    operator: 'strictEqual'
  }
}
				</failure>
			</testcase>
		</testsuite>
		<testcase name="rounds" time="0.000131" classname="test" failure="not yet">
			<skipped type="todo" message="true"/>
			<failure type="testCodeFailure" message="not yet">
[Error [ERR_TEST_FAILURE]: not yet] {
  code: 'ERR_TEST_FAILURE',
  failureType: 'testCodeFailure',
  cause: Error: not yet
      at TestContext.&lt;anonymous> (/workspace/test/cart.test.js:10:46)
      at Test.runInAsyncScope (node:async_hooks:206:9)
      at Test.run (node:internal/test_runner/test:796:25)
      at Suite.processPendingSubtests (node:internal/test_runner/test:526:18)
      at Suite.postRun (node:internal/test_runner/test:889:19)
      at Suite.run (node:internal/test_runner/test:1150:10)
      at async Suite.processPendingSubtests (node:internal/test_runner/test:526:7)
}
			</failure>
		</testcase>
		<testcase name="ships" time="0.000089" classname="test">
			<skipped type="skipped" message="no carrier"/>
		</testcase>
	</testsuite>
	<!-- tests 5 -->
	<!-- suites 3 -->
	<!-- pass 1 -->
	<!-- fail 2 -->
	<!-- cancelled 0 -->
	<!-- skipped 1 -->
	<!-- todo 1 -->
	<!-- duration_ms 587.483352 -->
</testsuites>
