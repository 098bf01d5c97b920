openapi: 3.1.0
info:
  title: SentVibe
  version: "1"
  description: >-
    The API of `sentvibe serve`; http.md explains it. Answers may gain members, and any of them
    can have `notices`, a list of sentences for a person. Unknown members of a request are ignored,
    except by the reviewer's routes. A name that is not UTF-8 also has its bytes in a member that ends in
    `Hex`. `x-role` is the least role that a route needs.
servers:
  - url: http://127.0.0.1:{port}
    variables: {port: {default: "7465", description: "That of `--port`, or the one that `serve` prints"}}
security: [{token: []}]

paths:
  /api/sandbox/status:
    get:
      summary: Health
      security: []
      x-role: none
      responses:
        "200": {description: It is up, content: {application/json: {schema: {$ref: "#/components/schemas/Health"}}}}
        default: {$ref: "#/components/responses/Error"}
  /api/sandbox/languages:
    get:
      summary: The runtimes for snippets
      x-role: agent
      responses:
        "200": {description: As `exec --languages`, content: {application/json: {schema: {$ref: "#/components/schemas/Languages"}}}}
        default: {$ref: "#/components/responses/Error"}
  /api/sandbox/run:
    post:
      summary: Run a snippet in the strict jail
      x-role: agent
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [language, code]
              properties:
                language: {type: string}
                code: {type: string}
                input: {type: string}
                exerciseId: {type: string, description: "Without `input`, that of the exercise's first case is used"}
      responses:
        "200": {description: As `exec`, content: {application/json: {schema: {$ref: "#/components/schemas/Run"}}}}
        default: {$ref: "#/components/responses/Error"}
  /api/sandbox/validate:
    post:
      summary: Run a snippet against test cases
      x-role: agent
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [language, code]
              oneOf: [{required: [exerciseId]}, {required: [cases]}]
              properties:
                language: {type: string}
                code: {type: string}
                exerciseId: {type: string, description: The cases are in .sentvibe/exercises/ID.json}
                cases:
                  type: array
                  items:
                    type: object
                    required: [expected]
                    properties: {id: {type: string}, name: {type: string}, input: {type: string}, expected: {type: string}}
      responses:
        "200": {description: As `validate`, content: {application/json: {schema: {$ref: "#/components/schemas/Validation"}}}}
        default: {$ref: "#/components/responses/Error"}

  /api/v1/token:
    get:
      summary: What the caller's token allows
      x-role: agent
      responses:
        "200": {description: Its claims, content: {application/json: {schema: {$ref: "#/components/schemas/Claims"}}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/sandboxes:
    get:
      summary: The sandboxes that the token reaches, by name
      x-role: agent
      parameters: [{$ref: "#/components/parameters/offset"}, {$ref: "#/components/parameters/limit"}]
      responses:
        "200": {description: As `list`, content: {application/json: {schema: {$ref: "#/components/schemas/Sandboxes"}}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/sandboxes/{name}:
    parameters: [{$ref: "#/components/parameters/name"}]
    get:
      summary: The pending change, and what stays behind
      x-role: agent
      responses:
        "200": {description: As `status`, content: {application/json: {schema: {$ref: "#/components/schemas/Status"}}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/sandboxes/{name}/diff:
    parameters: [{$ref: "#/components/parameters/name"}]
    get:
      summary: The pending change as files and hunks, in the order of `changes`
      description: A page also ends early once it holds about 2 MiB, so follow `next`.
      x-role: agent
      parameters:
        - {name: candidate, in: query, schema: {type: string}, description: 409 `stale` unless this is still the whole pending change}
        - {name: path, in: query, schema: {type: array, items: {type: string}}, description: Only changes at or beneath these. `candidate` stays that of the whole}
        - {name: pathHex, in: query, schema: {type: array, items: {type: string}}}
        - {name: hunks, in: query, schema: {type: boolean, default: true}, description: False gives only the figures}
        - {name: lineOffset, in: query, schema: {type: integer, default: 0}, description: Lines to pass over in each file; see `nextLine`}
        - {name: lineLimit, in: query, schema: {type: integer, default: 2000, minimum: 1, maximum: 20000}}
        - {$ref: "#/components/parameters/offset"}
        - {$ref: "#/components/parameters/limit"}
      responses:
        "200": {description: One page, content: {application/json: {schema: {$ref: "#/components/schemas/Diff"}}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/sandboxes/{name}/submissions:
    parameters: [{$ref: "#/components/parameters/name"}]
    get:
      summary: Submissions and their verdicts
      x-role: agent
      parameters:
        - {name: full, in: query, schema: {type: boolean, default: false}, description: "Adds findings, checks, changes and reviewer"}
        - {$ref: "#/components/parameters/order"}
        - {$ref: "#/components/parameters/offset"}
        - {$ref: "#/components/parameters/limit"}
      responses:
        "200": {description: As `history`, content: {application/json: {schema: {$ref: "#/components/schemas/Submissions"}}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/sandboxes/{name}/journal:
    parameters: [{$ref: "#/components/parameters/name"}]
    get:
      summary: The journal's records
      description: For the next page, pass `next` as `since`, or as `before` when the newest come first.
      x-role: agent
      parameters:
        - {$ref: "#/components/parameters/order"}
        - {$ref: "#/components/parameters/limit"}
        - {name: since, in: query, schema: {type: integer}, description: Only records after this one}
        - {name: before, in: query, schema: {type: integer}, description: Only records before this one}
        - {name: path, in: query, schema: {type: array, items: {type: string}}, description: Patterns in gitignore syntax; a file is followed back through renames}
        - {name: pathHex, in: query, schema: {type: array, items: {type: string}}}
        - {name: op, in: query, schema: {type: array, items: {type: string}}}
        - {name: brief, in: query, schema: {type: boolean, default: false}, description: "Leaves out the lists and objects of notes, such as a verdict's checks; `argv` stays"}
      responses:
        "200": {description: As `log`, content: {application/json: {schema: {$ref: "#/components/schemas/Journal"}}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/sandboxes/{name}/file:
    parameters: [{$ref: "#/components/parameters/name"}]
    get:
      summary: A file as it was at one position of the journal
      description: 404 if the journal holds no such file there; the message says why.
      x-role: agent
      parameters:
        - {name: path, in: query, schema: {type: string}, description: This or `pathHex` is required}
        - {name: pathHex, in: query, schema: {type: string}}
        - {name: at, in: query, schema: {type: integer}, description: After this record; by default the last}
      responses:
        "200": {description: As `log --show`, content: {application/json: {schema: {$ref: "#/components/schemas/File"}}}}
        default: {$ref: "#/components/responses/Error"}

  /api/v1/sandboxes/{name}/code:
    parameters: [{$ref: "#/components/parameters/name"}]
    post:
      summary: Write a file and submit, or run a snippet and get feedback
      x-role: agent
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [code]
              anyOf: [{required: [language]}, {required: [path]}]
              properties: {code: {type: string}, language: {type: string}, path: {type: string}, intent: {type: string}}
      responses:
        "200":
          description: A verdict if there was a `path`, else the run with its feedback
          content:
            application/json:
              schema: {oneOf: [{$ref: "#/components/schemas/Verdict"}, {$ref: "#/components/schemas/Trial"}]}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/sandboxes/{name}/messages:
    parameters: [{$ref: "#/components/parameters/name"}]
    post:
      summary: Answer a message with guidance, a review or a question
      x-role: agent
      requestBody:
        required: true
        content: {application/json: {schema: {type: object, required: [text], properties: {text: {type: string}}}}}
      responses:
        "200": {description: The answer, content: {application/json: {schema: {$ref: "#/components/schemas/Reply"}}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/sandboxes/{name}/submit:
    parameters: [{$ref: "#/components/parameters/name"}]
    post:
      summary: Score, and promote from the threshold up
      x-role: agent
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                intent: {type: string}
                askReview: {type: boolean}
                reason: {type: string, description: Why it asks for review}
      responses:
        "200": {description: "As `submit`; also when held, or in conflict", content: {application/json: {schema: {$ref: "#/components/schemas/Verdict"}}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/sandboxes/{name}/review:
    parameters: [{$ref: "#/components/parameters/name"}]
    post:
      summary: The verdict on the pending change, or on some paths of it; never promotes
      description: Immediate while an earlier verdict holds. Otherwise it runs the project's checks.
      x-role: agent
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/Choice"}}}
      responses:
        "200": {description: As `score`, content: {application/json: {schema: {$ref: "#/components/schemas/Verdict"}}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/sandboxes/{name}/promote:
    parameters: [{$ref: "#/components/parameters/name"}]
    post:
      summary: Approve the change that was reviewed
      description: 409 `stale` if it has changed, `conflict`, or `refused` for a score under 70 without `force`.
      x-role: reviewer
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/Choice"
              required: [candidate]
              properties: {force: {type: boolean}, reason: {type: string, description: Required with `force`}}
      responses:
        "200": {description: As `promote`, content: {application/json: {schema: {$ref: "#/components/schemas/Verdict"}}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/sandboxes/{name}/reject:
    parameters: [{$ref: "#/components/parameters/name"}]
    post:
      summary: Refuse the pending change, and tell the agent why
      x-role: reviewer
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Choice", required: [reason], properties: {reason: {type: string}}}
      responses:
        "200": {description: As `reject`, content: {application/json: {schema: {$ref: "#/components/schemas/Rejection"}}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/sandboxes/{name}/undo:
    parameters: [{$ref: "#/components/parameters/name"}]
    post:
      summary: Take back the sandbox's last promotion
      x-role: reviewer
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                reason: {type: string}
                promotion: {type: string, description: "From `undoable`; 409 `stale` unless that is still the one to undo"}
      responses:
        "200": {description: As `undo`, content: {application/json: {schema: {$ref: "#/components/schemas/Undoing"}}}}
        default: {$ref: "#/components/responses/Error"}

components:
  securitySchemes:
    token: {type: http, scheme: bearer, bearerFormat: JWT}
  parameters:
    name: {name: name, in: path, required: true, schema: {type: string}}
    offset: {name: offset, in: query, schema: {type: integer, default: 0}}
    limit: {name: limit, in: query, schema: {type: integer, default: 100, minimum: 1, maximum: 10000}}
    order: {name: order, in: query, schema: {enum: [oldest, newest], default: oldest}}
  responses:
    Error:
      description: Any status from 400 up. 429 and 503 have Retry-After, 405 has Allow
      content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}

  schemas:
    Error:
      type: object
      required: [error]
      properties:
        error:
          type: object
          required: [code, message, remedy]
          properties:
            code:
              enum: [invalid, unauthorized, forbidden, not-found, wrong-method, refused, conflict, stale,
                     too-large, wrong-type, busy, failed, stopping]
            message: {type: string}
            remedy: {type: [string, "null"]}
    Hash: {type: [string, "null"], pattern: "^[0-9a-f]{64}$"}
    Hex: {type: string, pattern: "^([0-9a-f]{2})*$"}
    Count: {type: integer, minimum: 0}
    Texts: {type: array, items: {type: string}}
    Page:
      type: object
      required: [total, next]
      properties:
        total: {$ref: "#/components/schemas/Count"}
        next: {type: [integer, "null"], description: The `offset` of the next page; null after the last}
    Named:
      type: object
      required: [path]
      properties: {path: {type: [string, "null"]}, pathHex: {$ref: "#/components/schemas/Hex"}}
    Choice:
      type: object
      properties:
        candidate:
          type: string
          description: >-
            What was shown. With `paths` it is the hash of the whole pending change, or the one that
            `review` gave for those paths. Anything else is 409 `stale`
        paths:
          type: array
          minItems: 1
          description: Leave it out for everything. An entry of `changes` can be passed as it is
          items: {oneOf: [{type: string}, {type: object, properties: {path: {type: string}, pathHex: {type: string}}}]}

    Health:
      type: object
      required: [status, version, running, queued]
      properties:
        status: {enum: [ok, stopping]}
        version: {type: string}
        running: {$ref: "#/components/schemas/Count"}
        queued: {$ref: "#/components/schemas/Count"}
    Claims:
      type: object
      required: [project, role, sandbox, expiresAt, routes]
      properties:
        project: {type: string}
        role: {enum: [agent, reviewer]}
        sandbox: {type: [string, "null"]}
        expiresAt: {type: string}
        routes:
          type: array
          items:
            type: object
            required: [method, path, role]
            properties: {method: {type: string}, path: {type: string}, role: {enum: [none, agent, reviewer]}}
    Languages:
      type: object
      required: [languages]
      properties:
        languages:
          type: array
          items:
            $ref: "#/components/schemas/Named"
            required: [name, installed, version]
            properties: {name: {type: string}, installed: {type: boolean}, version: {type: [string, "null"]}}
    Run:
      type: object
      required: [success, verdict, output, error, exitCode, executionTimeMs, memoryUsedKb]
      properties:
        success: {type: boolean}
        verdict: {enum: [ok, error, syntax, timeout, memory, output-limit]}
        output: {type: string}
        outputHex: {$ref: "#/components/schemas/Hex"}
        error: {type: string}
        exitCode: {type: integer}
        executionTimeMs: {$ref: "#/components/schemas/Count"}
        memoryUsedKb: {$ref: "#/components/schemas/Count"}
        limit: {type: [string, "null"]}
        message: {type: [string, "null"]}
    Validation:
      type: object
      required: [passed, score, testResults]
      properties:
        passed: {type: boolean}
        score: {type: integer, minimum: 0, maximum: 100}
        testResults:
          type: array
          items:
            type: object
            required: [testId, name, passed, expected, actual, timeMs]
            properties:
              testId: {type: string}
              name: {type: string}
              passed: {type: boolean}
              expected: {type: string}
              actual: {type: string}
              timeMs: {$ref: "#/components/schemas/Count"}
              error: {type: string}
    Trial:
      $ref: "#/components/schemas/Run"
      required: [findings, feedback]
      properties:
        findings: {type: array, items: {$ref: "#/components/schemas/Finding"}}
        feedback: {$ref: "#/components/schemas/Feedback"}
    Reply:
      type: object
      required: [intent, confidence, detectedBy, action, message]
      properties:
        intent: {enum: [write_code, review_code, other]}
        confidence: {type: number, minimum: 0, maximum: 1}
        detectedBy: {enum: [rules, reviewer]}
        action: {enum: [guidance, review, clarify]}
        message: {type: string}
        guidance: {type: object, description: As `guidance --json`}
        review: {$ref: "#/components/schemas/Verdict"}

    Standing:
      type: object
      required: [candidate, journalSeq, mountpoint, pid, verdict, rejected, waiting]
      properties:
        candidate: {$ref: "#/components/schemas/Hash"}
        journalSeq: {$ref: "#/components/schemas/Count"}
        mountpoint: {type: [string, "null"]}
        pid: {type: [integer, "null"]}
        rejected: {type: boolean, description: A person has rejected the very change that is pending}
        waiting: {type: boolean, description: "The pending change has a verdict or a conflict, and is not rejected"}
        verdict:
          description: That on the pending change if there is one, else the latest
          type: [object, "null"]
          required: [candidate, score, level, decidedBy, intent, time, current]
          properties:
            candidate: {$ref: "#/components/schemas/Hash"}
            score: {type: integer}
            level: {type: string}
            decidedBy: {type: [string, "null"]}
            intent: {type: [string, "null"]}
            time: {type: string}
            current: {type: boolean, description: It is on the change that is pending now}
    Sandboxes:
      $ref: "#/components/schemas/Page"
      required: [project, sandboxes]
      properties:
        project: {type: string}
        sandboxes:
          type: array
          items:
            $ref: "#/components/schemas/Standing"
            required: [name, changes, conflicts, leftBehindFiles, ownCommits, bytes, fault]
            properties:
              name: {type: string}
              changes: {$ref: "#/components/schemas/Count"}
              conflicts: {$ref: "#/components/schemas/Count"}
              leftBehindFiles: {$ref: "#/components/schemas/Count"}
              ownCommits: {type: boolean}
              bytes: {$ref: "#/components/schemas/Count"}
              fault: {type: [string, "null"]}
    Change:
      $ref: "#/components/schemas/Named"
      required: [kind, conflict]
      properties:
        kind: {enum: [added, modified, deleted, renamed, mode, type]}
        from: {type: string}
        fromHex: {$ref: "#/components/schemas/Hex"}
        conflict: {type: boolean}
        conflictReason: {type: string}
        merged: {type: boolean}
    Changes:
      type: object
      required: [changes, leftBehind]
      properties:
        changes: {type: array, items: {$ref: "#/components/schemas/Change"}}
        leftBehind:
          type: array
          items:
            $ref: "#/components/schemas/Named"
            required: [files, reason]
            properties: {files: {$ref: "#/components/schemas/Count"}, reason: {enum: [ignored, git, special, litter]}}
    Status:
      allOf: [{$ref: "#/components/schemas/Standing"}, {$ref: "#/components/schemas/Changes"}]
      required: [project, sandbox, gate, undoable]
      properties:
        project: {type: string}
        sandbox: {type: string}
        gate:
          description: The standing gate
          type: [object, "null"]
          properties:
            pid: {type: [integer, "null"]}
            idleSeconds: {type: number}
            with: {enum: [mount, run, null]}
            trouble: {type: [string, "null"]}
        undoable:
          description: The promotion that `undo` would take back
          type: [object, "null"]
          required: [promotion, promotedAt, changeCount]
          properties: {promotion: {type: string}, promotedAt: {type: string}, changeCount: {$ref: "#/components/schemas/Count"}}

    Side:
      description: Null where the path does not exist
      type: [object, "null"]
      required: [type, mode, size]
      properties:
        type: {enum: [file, symlink, directory, special]}
        mode: {type: string, pattern: "^[0-7]{4}$"}
        size: {$ref: "#/components/schemas/Count"}
    Diff:
      $ref: "#/components/schemas/Page"
      required: [candidate, journalSeq, files]
      properties:
        candidate: {$ref: "#/components/schemas/Hash"}
        journalSeq: {$ref: "#/components/schemas/Count"}
        files:
          type: array
          items:
            $ref: "#/components/schemas/Change"
            required: [before, after, added, removed, binary, hidden]
            properties:
              before: {$ref: "#/components/schemas/Side"}
              after: {$ref: "#/components/schemas/Side"}
              added: {$ref: "#/components/schemas/Count"}
              removed: {$ref: "#/components/schemas/Count"}
              binary: {type: boolean, description: "Or over 64 MiB; it has no hunks"}
              hidden: {type: boolean, description: "`denyRead` keeps its contents from this token"}
              hunks: {type: array, items: {$ref: "#/components/schemas/Hunk"}}
              nextLine: {type: [integer, "null"], description: The `lineOffset` at which this file goes on}
    Hunk:
      type: object
      description: The figures are those of the whole hunk, also where a page holds only some of its lines
      required: [oldStart, oldLines, newStart, newLines, heading, lines]
      properties:
        oldStart: {$ref: "#/components/schemas/Count"}
        oldLines: {$ref: "#/components/schemas/Count"}
        newStart: {$ref: "#/components/schemas/Count"}
        newLines: {$ref: "#/components/schemas/Count"}
        heading: {type: string}
        lines:
          type: array
          items:
            type: object
            required: [kind, old, new, text]
            properties:
              kind: {enum: [context, added, removed]}
              old: {type: [integer, "null"]}
              new: {type: [integer, "null"]}
              text: {type: string, description: Without its line feed}
              textHex: {$ref: "#/components/schemas/Hex"}
              noNewline: {const: true}
    Journal:
      type: object
      required: [records, total, next, journalSeq]
      properties:
        total: {type: integer, description: "The records that pass every filter, `since` and `before` too"}
        next: {type: [integer, "null"]}
        journalSeq: {$ref: "#/components/schemas/Count"}
        records:
          type: array
          items:
            type: object
            description: A note, such as a verdict or a promotion, has members of its own
            required: [seq, time, op]
            properties:
              seq: {type: integer}
              time: {type: string}
              op: {type: string}
              path: {type: [string, "null"]}
              pathHex: {$ref: "#/components/schemas/Hex"}
              to: {type: string}
              offset: {type: integer}
              length: {type: integer}
              pid: {type: integer}
              command: {type: string}
    File:
      $ref: "#/components/schemas/Named"
      required: [seq, type, mode, size, hash, exact, binary, contents]
      properties:
        seq: {type: integer}
        type: {enum: [file, symlink]}
        mode: {type: string}
        size: {$ref: "#/components/schemas/Count"}
        hash: {$ref: "#/components/schemas/Hash"}
        exact: {type: boolean, description: False if the journal saw the real file only earlier or later}
        binary: {type: boolean}
        contents: {type: [string, "null"], description: Null above 4 MiB}
        contentsHex: {$ref: "#/components/schemas/Hex"}

    Finding:
      $ref: "#/components/schemas/Named"
      required: [rule, component, deduction, cap, line, message, suggestion]
      properties:
        rule: {type: string}
        component: {type: string}
        deduction: {type: integer}
        cap: {type: [integer, "null"]}
        line: {type: [integer, "null"]}
        side: {enum: [before], description: "Present when `line` is one of the real file"}
        test: {type: string, description: "The test, or the command of a suite that names none"}
        more: {type: integer, description: "The number of unlisted findings that it stands for"}
        message: {type: string}
        suggestion: {type: [string, "null"]}
    Check:
      type: object
      required: [name, command, result, exitCode, timeMs, output]
      properties:
        name: {type: string}
        command: {type: [string, "null"]}
        result: {type: string}
        exitCode: {type: integer}
        timeMs: {type: integer}
        passed: {type: integer}
        failed: {type: integer}
        skipped: {type: integer}
        reused: {type: boolean}
        output: {type: [string, "null"]}
    Mark: {type: number, minimum: 0, maximum: 1}
    Feedback:
      type: [object, "null"]
      required: [overall, correctness, efficiency, readability, bestPractices, strengths, weaknesses, suggestions, message, followUp]
      properties:
        overall: {$ref: "#/components/schemas/Mark"}
        correctness: {$ref: "#/components/schemas/Mark"}
        efficiency: {$ref: "#/components/schemas/Mark"}
        readability: {$ref: "#/components/schemas/Mark"}
        bestPractices: {$ref: "#/components/schemas/Mark"}
        strengths: {$ref: "#/components/schemas/Texts"}
        weaknesses: {$ref: "#/components/schemas/Texts"}
        suggestions: {$ref: "#/components/schemas/Texts"}
        message: {type: string}
        followUp: {type: [string, "null"]}
        progress: {type: [string, "null"], description: Against the submission before}
    Signals:
      type: array
      items:
        type: object
        required: [kind, count, message, paths]
        properties: {kind: {type: string}, count: {type: integer}, message: {type: string}, paths: {type: array}}
    Submission:
      type: object
      required: [number, seq, time, how, intent, candidate, changeCount, outcome, score, feedback, signals, decisions]
      properties:
        number: {type: integer, minimum: 1}
        seq: {type: integer}
        time: {type: string}
        how: {enum: [score, submit, review, gate]}
        intent: {type: [string, "null"]}
        candidate: {$ref: "#/components/schemas/Hash"}
        changeCount: {$ref: "#/components/schemas/Count"}
        outcome: {enum: [conflict, held, passed, promoted]}
        reason: {type: [string, "null"]}
        score: {type: [integer, "null"]}
        level: {type: [string, "null"]}
        decidedBy: {type: [string, "null"]}
        components: {type: [object, "null"], additionalProperties: {type: integer}}
        reused: {type: boolean}
        askedReview: {type: boolean}
        feedback: {$ref: "#/components/schemas/Feedback"}
        signals: {$ref: "#/components/schemas/Signals"}
        decisions:
          type: array
          items:
            type: object
            required: [kind, seq, time, who, reason]
            properties: {kind: {enum: [approved, forced, rejected, undone]}, reason: {type: [string, "null"]}}
        findings: {type: array, items: {$ref: "#/components/schemas/Finding"}}
        checks: {type: array, items: {$ref: "#/components/schemas/Check"}}
        changes: {type: array, items: {$ref: "#/components/schemas/Change"}}
        reviewer: {type: [object, "null"]}
    Verdict:
      $ref: "#/components/schemas/Changes"
      description: With the outcomes `nothing` and `conflict` there is no score
      required: [candidate, journalSeq, outcome, reason, promoted, reused, threshold, score, level, action, components, findings, checks, feedback]
      properties:
        candidate: {$ref: "#/components/schemas/Hash"}
        journalSeq: {$ref: "#/components/schemas/Count"}
        outcome: {enum: [nothing, conflict, held, passed, promoted]}
        reason: {type: [string, "null"]}
        promoted: {type: boolean}
        reused: {type: boolean}
        threshold: {type: integer}
        score: {type: [integer, "null"], minimum: 0, maximum: 100}
        sum: {type: integer, description: The score before any cap}
        cap: {type: [integer, "null"]}
        decidedBy: {type: [string, "null"], description: The rule of the deciding finding}
        level: {type: [string, "null"]}
        action: {type: [string, "null"]}
        components:
          type: [object, "null"]
          required: [syntaxValidation, testExecution, patternAlignment, memoryConsistency, riskAssessment, performanceImpact]
          additionalProperties: {type: integer}
        findings: {type: array, items: {$ref: "#/components/schemas/Finding"}}
        checks: {type: array, items: {$ref: "#/components/schemas/Check"}}
        feedback: {$ref: "#/components/schemas/Feedback"}
        submission: {type: [integer, "null"], description: Its number}
        signals: {$ref: "#/components/schemas/Signals"}
        install: {type: array, items: {$ref: "#/components/schemas/Named", required: [command], properties: {command: {type: string}}}}
    Submissions:
      $ref: "#/components/schemas/Page"
      required: [submissions]
      properties:
        submissions: {type: array, items: {$ref: "#/components/schemas/Submission"}}
    Rejection:
      $ref: "#/components/schemas/Changes"
      required: [project, sandbox, candidate, reason]
      properties:
        project: {type: string}
        sandbox: {type: string}
        candidate: {$ref: "#/components/schemas/Hash"}
        reason: {type: string}
    Undoing:
      type: object
      required: [project, sandbox, promotion, promotedAt, candidate, changeCount, pending, merged, spared]
      properties:
        project: {type: string}
        sandbox: {type: string}
        promotion: {type: string}
        promotedAt: {type: string}
        candidate: {$ref: "#/components/schemas/Hash"}
        changeCount: {$ref: "#/components/schemas/Count"}
        pending: {type: boolean}
        merged: {type: array, items: {$ref: "#/components/schemas/Named"}}
        spared: {type: array, items: {$ref: "#/components/schemas/Named"}}
