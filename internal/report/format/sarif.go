package format

import "cmp"

const (
	// sarifHeldBytes bounds the results that wait for rules and artifacts, which may come after them.
	// Past it they are worded and placed with what is known by then.
	sarifHeldBytes = 12 << 20
	// sarifTableBytes bounds the rules and artifacts of a run. Those past it are not looked up.
	sarifTableBytes = 16 << 20
)

type sarifMessage struct {
	text, id  string
	arguments []string
}

// sarifArtifact names a file, itself or by its index in the run's list.
type sarifArtifact struct {
	uri, base string
	index     int
}

type sarifResult struct {
	ruleID, level, kind string
	ruleIndex, line     int
	// extension is set if the rule's index is into a list other than the driver's.
	extension bool
	message   sarifMessage
	artifact  sarifArtifact
}

func (j *jsonReader) sarifRun() {
	run := sarifRun{rules: map[string]*sarifRule{}, texts: map[sarifTextKey]string{}, bases: map[string]sarifArtifact{}}
	var held []sarifResult
	var heldBytes int
	var hasResults, unsuccessful bool
	flush := func() {
		for i := range held {
			if j.format == SARIF {
				j.send(run.finding(&held[i]))
			}
		}
		clear(held)
		held, heldBytes = held[:0], 0
	}
	j.object(func(key string) {
		switch key {
		case "tool":
			j.sarifTool(&run)
		case "artifacts":
			j.array(func() {
				var artifact sarifArtifact
				j.field("location", func() { artifact = j.sarifArtifact() })
				if run.fits(len(artifact.uri) + len(artifact.base)) {
					run.artifacts = append(run.artifacts, artifact)
				}
			})
		case "originalUriBaseIds":
			j.object(func(id string) {
				if base := j.sarifArtifact(); run.fits(len(id) + len(base.uri) + len(base.base)) {
					run.bases[id] = base
				}
			})
		case "invocations":
			j.array(func() {
				j.field("executionSuccessful", func() { unsuccessful = j.text(8) == "false" || unsuccessful })
			})
		case "results":
			hasResults = j.peek() == '['
			j.array(func() {
				result := j.sarifResult()
				held = append(held, result)
				if heldBytes += result.weight(); heldBytes > sarifHeldBytes {
					flush()
				}
			})
		default:
			j.skip()
		}
	})
	flush()
	switch {
	case j.format != SARIF:
	case unsuccessful:
		j.doubt = cmp.Or(j.doubt, "it says that "+cmp.Or(run.tool, "the tool")+" did not run successfully")
	case !hasResults:
		// An analysis that found nothing has an empty list; one that did not run has none.
		j.doubt = cmp.Or(j.doubt, "a run in it has no list of results")
	}
}

func (r *sarifResult) weight() int {
	n := 256 + len(r.ruleID) + len(r.message.text) + len(r.message.id) + len(r.artifact.uri) + len(r.artifact.base)
	for _, argument := range r.message.arguments {
		n += 32 + len(argument)
	}
	return n
}

func (j *jsonReader) sarifResult() sarifResult {
	r := sarifResult{ruleIndex: -1, artifact: sarifArtifact{index: -1}}
	j.object(func(key string) {
		switch key {
		case "ruleId":
			r.ruleID = j.text(MaxName)
		case "ruleIndex":
			r.ruleIndex = j.whole()
		case "rule":
			j.object(func(key string) {
				switch key {
				case "id":
					r.ruleID = j.text(MaxName)
				case "index":
					r.ruleIndex = j.whole()
				default:
					r.extension = r.extension || key == "toolComponent"
					j.skip()
				}
			})
		case "level":
			r.level = j.text(16)
		case "kind":
			r.kind = j.text(16)
		case "message":
			r.message = j.sarifMessage()
		case "locations":
			j.array(func() {
				if r.artifact.uri != "" || r.artifact.index >= 0 {
					j.skip()
					return
				}
				r.line = 0
				j.field("physicalLocation", func() { j.sarifLocation(&r) })
			})
		default:
			j.skip()
		}
	})
	if r.message.text != "" || r.message.id != "" {
		j.format = SARIF
	}
	return r
}

func (j *jsonReader) sarifLocation(r *sarifResult) {
	j.object(func(key string) {
		switch key {
		case "artifactLocation":
			r.artifact = j.sarifArtifact()
		case "region":
			j.field("startLine", func() { r.line = max(0, j.whole()) })
		default:
			j.skip()
		}
	})
}

func (j *jsonReader) sarifArtifact() sarifArtifact {
	a := sarifArtifact{index: -1}
	j.object(func(key string) {
		switch key {
		case "uri":
			a.uri, j.format = j.text(MaxMessage), SARIF
		case "uriBaseId":
			a.base = j.text(MaxName)
		case "index":
			a.index = j.whole()
		default:
			j.skip()
		}
	})
	return a
}

func (j *jsonReader) sarifMessage() sarifMessage {
	const maxArguments = 64
	var m sarifMessage
	j.object(func(key string) {
		switch key {
		case "text":
			m.text = j.text(MaxMessage)
		case "id":
			m.id = j.text(MaxName)
		case "arguments":
			j.array(func() {
				if argument := j.text(MaxName); len(m.arguments) < maxArguments {
					m.arguments = append(m.arguments, argument)
				}
			})
		default:
			j.skip()
		}
	})
	return m
}
