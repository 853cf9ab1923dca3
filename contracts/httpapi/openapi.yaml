openapi: 3.0.3
info:
  title: Roster
  version: 1.0.0
  description: >-
    Who belongs to which Project, and what they may do there. Every property of every answer is present, and a
    failure is never passed off as an empty list.
servers:
  - url: /
security:
  - session: []
tags:
  - name: navigation
    description: Addresses that a browser goes to. The generated clients leave them out.
  - name: session
    description: The signed-in Party.
  - name: projects
    description: Reads of Projects. All need the current policy to be accepted.

paths:
  /auth/login:
    get:
      operationId: login
      tags: [navigation]
      summary: Begin signing in
      description: Navigate here. Starts the authorization code flow with PKCE, state and nonce.
      security: []
      parameters:
        - name: login_hint
          in: query
          description: Passed on to the identity provider.
          schema: { type: string }
        - name: return_to
          in: query
          description: A path on this origin to come back to. `/` if left out.
          schema: { type: string }
        - name: redirected
          in: query
          description: Set by the edge when it moves a sign-in from another host name to the public origin.
          schema: { type: boolean }
      responses:
        '302':
          description: To the identity provider, or first to the public origin.
          headers:
            Location: { $ref: '#/components/headers/Location' }
        '400': { $ref: '#/components/responses/SignInFailed' }
        '429': { $ref: '#/components/responses/SignInLater' }
        '503': { $ref: '#/components/responses/SignInLater' }

  /auth/callback:
    get:
      operationId: completeLogin
      tags: [navigation]
      summary: Finish signing in
      description: The identity provider sends the browser here.
      security: []
      parameters:
        - { name: code, in: query, schema: { type: string } }
        - { name: state, in: query, schema: { type: string } }
        - { name: iss, in: query, schema: { type: string } }
        - { name: error, in: query, schema: { type: string } }
      responses:
        '302':
          description: To `return_to`, with the `pharos_session` cookie set.
          headers:
            Location: { $ref: '#/components/headers/Location' }
        '400': { $ref: '#/components/responses/SignInFailed' }
        '401': { $ref: '#/components/responses/SignInFailed' }
        '429': { $ref: '#/components/responses/SignInLater' }
        '503': { $ref: '#/components/responses/SignInLater' }

  /auth/logout:
    post:
      operationId: logout
      tags: [session]
      summary: Sign out
      parameters:
        - name: everywhere
          in: query
          description: With `true`, also ends the Party's other sessions and outstanding assertions.
          schema: { type: boolean, default: false }
      responses:
        '204':
          description: The session has ended.
          headers:
            Cache-Control: { $ref: '#/components/headers/CacheControl' }
        '400': { $ref: '#/components/responses/InvalidArgument' }
        '401': { $ref: '#/components/responses/Unauthenticated' }
        '403': { $ref: '#/components/responses/CrossSiteRequest' }
        '503': { $ref: '#/components/responses/Unavailable' }

  /api/v1/me:
    get:
      operationId: getMe
      tags: [session]
      summary: Describe the signed-in Party
      responses:
        '200':
          description: The Party, and whether it has accepted the current policy.
          headers:
            Cache-Control: { $ref: '#/components/headers/CacheControl' }
          content:
            application/json:
              schema: { $ref: '#/components/schemas/Me' }
        '400': { $ref: '#/components/responses/InvalidArgument' }
        '401': { $ref: '#/components/responses/Unauthenticated' }
        '503': { $ref: '#/components/responses/Unavailable' }

  /api/v1/me/policy-acceptance:
    post:
      operationId: acceptPolicy
      tags: [session]
      summary: Accept the current acceptable-use policy
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: '#/components/schemas/PolicyAcceptance' }
      responses:
        '204':
          description: Accepted. Repeating it changes nothing.
          headers:
            Cache-Control: { $ref: '#/components/headers/CacheControl' }
        '400': { $ref: '#/components/responses/InvalidArgument' }
        '401': { $ref: '#/components/responses/Unauthenticated' }
        '403': { $ref: '#/components/responses/CrossSiteRequest' }
        '409': { $ref: '#/components/responses/Conflict' }
        '413': { $ref: '#/components/responses/TooLarge' }
        '503': { $ref: '#/components/responses/Unavailable' }

  /api/v1/me/projects:
    get:
      operationId: listMyProjects
      tags: [projects]
      summary: List the Projects that the Party may view
      description: >-
        Pages are in `project_id` order, and each is a current read. One stale Project fails its page. A page
        may be short or empty without being the last: follow `next_cursor` until it is null.
      security: [{ session: [] }, { assertion: [] }]
      parameters:
        - name: limit
          in: query
          schema: { type: integer, minimum: 1, maximum: 100, default: 50 }
        - name: cursor
          in: query
          description: The `next_cursor` of the page before.
          schema: { type: string }
      responses:
        '200':
          description: One page of Projects.
          headers:
            Cache-Control: { $ref: '#/components/headers/CacheControl' }
          content:
            application/json:
              schema: { $ref: '#/components/schemas/ProjectPage' }
        '400': { $ref: '#/components/responses/InvalidArgument' }
        '401': { $ref: '#/components/responses/Unauthenticated' }
        '503': { $ref: '#/components/responses/Unavailable' }

  /api/v1/projects/{projectId}:
    get:
      operationId: getProject
      tags: [projects]
      summary: Describe one Project and what the Party may do there
      description: Needs `project.view`.
      security: [{ session: [] }, { assertion: [] }]
      parameters:
        - $ref: '#/components/parameters/ProjectId'
      responses:
        '200':
          description: The Project.
          headers:
            Cache-Control: { $ref: '#/components/headers/CacheControl' }
          content:
            application/json:
              schema: { $ref: '#/components/schemas/Project' }
        '400': { $ref: '#/components/responses/InvalidArgument' }
        '401': { $ref: '#/components/responses/Unauthenticated' }
        '404': { $ref: '#/components/responses/NotFound' }
        '503': { $ref: '#/components/responses/Unavailable' }

  /api/v1/projects/{projectId}/members:
    get:
      operationId: getProjectMembers
      tags: [projects]
      summary: List a Project's members
      description: >-
        Needs `project.view`. Takes no query parameters. A missing name never drops a member, and an
        outage fails the whole read.
      security: [{ session: [] }, { assertion: [] }]
      parameters:
        - $ref: '#/components/parameters/ProjectId'
      responses:
        '200':
          description: The members, one item per Party.
          headers:
            Cache-Control: { $ref: '#/components/headers/CacheControl' }
          content:
            application/json:
              schema: { $ref: '#/components/schemas/ProjectMembers' }
        '400': { $ref: '#/components/responses/InvalidArgument' }
        '401': { $ref: '#/components/responses/Unauthenticated' }
        '404': { $ref: '#/components/responses/NotFound' }
        '503': { $ref: '#/components/responses/Unavailable' }

  /api/v1/projects/{projectId}/invitations:
    get:
      operationId: listProjectInvitations
      tags: [projects]
      summary: List a Project's pending invitations
      description: >-
        Needs `project.access.manage`. Takes no query parameters. Read from the provider on each request;
        the list is complete or the answer is 503.
      security: [{ session: [] }, { assertion: [] }]
      parameters:
        - $ref: '#/components/parameters/ProjectId'
      responses:
        '200':
          description: Every invitation that is pending and expires after `read_at`.
          headers:
            Cache-Control: { $ref: '#/components/headers/CacheControl' }
          content:
            application/json:
              schema: { $ref: '#/components/schemas/ProjectInvitations' }
        '400': { $ref: '#/components/responses/InvalidArgument' }
        '401': { $ref: '#/components/responses/Unauthenticated' }
        '404': { $ref: '#/components/responses/NotFound' }
        '503': { $ref: '#/components/responses/Unavailable' }

  /openapi.yaml:
    get:
      operationId: getOpenApiDocument
      tags: [navigation]
      summary: Fetch this document
      security: []
      responses:
        '200':
          description: This document.
          content:
            application/yaml:
              schema: { type: object }
        '304':
          description: It still has the `ETag` given in `If-None-Match`.
        '503': { $ref: '#/components/responses/Unavailable' }

components:
  securitySchemes:
    session:
      type: apiKey
      in: cookie
      name: pharos_session
      description: An opaque ticket that the edge sets when a browser signs in at `/auth/login`.
    assertion:
      type: http
      scheme: bearer
      bearerFormat: JWT
      description: >-
        Signed by an enrolled MCP gateway. Short-lived, usable once, and bound to this audience, one operation,
        one Project, and a Party with its auth version.

  parameters:
    ProjectId:
      name: projectId
      in: path
      required: true
      description: The Project's UUID, in lower case with hyphens.
      schema: { $ref: '#/components/schemas/Uuid' }

  headers:
    CacheControl:
      required: true
      schema: { type: string, enum: ['private, no-store'] }
    RetryAfter:
      required: true
      description: Seconds to wait before trying again.
      schema: { type: integer, minimum: 1 }
    Location:
      required: true
      schema: { type: string }

  responses:
    InvalidArgument:
      description: A malformed value, or a query parameter that the operation does not take (`invalid_argument`).
      headers:
        Cache-Control: { $ref: '#/components/headers/CacheControl' }
      content:
        application/problem+json:
          schema: { $ref: '#/components/schemas/Problem' }
    Unauthenticated:
      description: >-
        No session, a bad assertion or a Party that is no longer current (`unauthenticated`); or, on a Project
        read, the current policy is not yet accepted (`policy_acceptance_required`).
      headers:
        Cache-Control: { $ref: '#/components/headers/CacheControl' }
      content:
        application/problem+json:
          schema: { $ref: '#/components/schemas/Problem' }
    NotFound:
      description: The Project is unknown or the read is not allowed. The two cannot be told apart (`not_found`).
      headers:
        Cache-Control: { $ref: '#/components/headers/CacheControl' }
      content:
        application/problem+json:
          schema: { $ref: '#/components/schemas/Problem' }
    Unavailable:
      description: >-
        The evidence is stale or changing (`stale_authority`), or a dependency is down or gave an incomplete
        answer (`unavailable`). Never read this as "no" or as an empty list.
      headers:
        Cache-Control: { $ref: '#/components/headers/CacheControl' }
        Retry-After: { $ref: '#/components/headers/RetryAfter' }
      content:
        application/problem+json:
          schema: { $ref: '#/components/schemas/Problem' }
    SignInFailed:
      description: >-
        A malformed parameter (`invalid_argument`), or a sign-in that was refused, has expired, or did not begin
        in this browser (`sign_in_failed`). A request that accepts `text/html` gets a page.
      headers:
        Cache-Control: { $ref: '#/components/headers/CacheControl' }
      content:
        application/problem+json:
          schema: { $ref: '#/components/schemas/Problem' }
        text/html:
          schema: { type: string }
    SignInLater:
      description: >-
        Too many sign-ins from this address (`rate_limited`), or a dependency is down (`unavailable`). A request
        that accepts `text/html` gets a page.
      headers:
        Cache-Control: { $ref: '#/components/headers/CacheControl' }
        Retry-After: { $ref: '#/components/headers/RetryAfter' }
      content:
        application/problem+json:
          schema: { $ref: '#/components/schemas/Problem' }
        text/html:
          schema: { type: string }
    CrossSiteRequest:
      description: The write came from another origin (`cross_site_request`).
      headers:
        Cache-Control: { $ref: '#/components/headers/CacheControl' }
      content:
        application/problem+json:
          schema: { $ref: '#/components/schemas/Problem' }
    Conflict:
      description: That policy version is not the current one (`conflict`).
      headers:
        Cache-Control: { $ref: '#/components/headers/CacheControl' }
      content:
        application/problem+json:
          schema: { $ref: '#/components/schemas/Problem' }
    TooLarge:
      description: The body is over the limit (`too_large`).
      headers:
        Cache-Control: { $ref: '#/components/headers/CacheControl' }
      content:
        application/problem+json:
          schema: { $ref: '#/components/schemas/Problem' }

  schemas:
    Uuid:
      type: string
      format: uuid
      pattern: '^[0-9a-f]{8}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{12}$'

    Role:
      type: string
      enum: [project-administrator, developer]

    Roles:
      type: array
      minItems: 1
      maxItems: 2
      uniqueItems: true
      items: { $ref: '#/components/schemas/Role' }

    Revision:
      type: integer
      format: int64
      minimum: 1
      description: The version of a Project's name, lifecycle and members.

    Capability:
      type: string
      enum:
        - project.view
        - project.access.manage
        - run.view
        - run.create
        - run.cancel
        - workload.view
        - workload.create
        - workload.update
        - workload.delete
        - pipeline.view
        - pipeline.create
        - pipeline.update
        - pipeline.delete
        - pipeline.execute

    Me:
      type: object
      additionalProperties: false
      required: [party_id, asserted_name, policy]
      properties:
        party_id: { $ref: '#/components/schemas/Uuid' }
        asserted_name: { type: string, nullable: true }
        policy: { $ref: '#/components/schemas/Policy' }

    Policy:
      type: object
      additionalProperties: false
      required: [version, url, accepted]
      properties:
        version: { type: string, minLength: 1 }
        url: { type: string, description: Where the policy can be read. }
        accepted: { type: boolean }

    PolicyAcceptance:
      type: object
      additionalProperties: false
      required: [version]
      properties:
        version: { type: string, minLength: 1 }

    ProjectPage:
      type: object
      additionalProperties: false
      required: [items, next_cursor]
      properties:
        items:
          type: array
          maxItems: 100
          items: { $ref: '#/components/schemas/ProjectSummary' }
        next_cursor: { type: string, nullable: true, minLength: 1, description: Null on the last page. }

    ProjectSummary:
      type: object
      additionalProperties: false
      required: [project_id, name, roles, revision]
      properties:
        project_id: { $ref: '#/components/schemas/Uuid' }
        name: { type: string }
        roles: { $ref: '#/components/schemas/Roles' }
        revision: { $ref: '#/components/schemas/Revision' }

    Project:
      type: object
      additionalProperties: false
      required: [project_id, name, roles, revision, capabilities]
      properties:
        project_id: { $ref: '#/components/schemas/Uuid' }
        name: { type: string }
        roles: { $ref: '#/components/schemas/Roles' }
        revision: { $ref: '#/components/schemas/Revision' }
        capabilities:
          type: array
          minItems: 1
          uniqueItems: true
          items: { $ref: '#/components/schemas/Capability' }

    ProjectMembers:
      type: object
      additionalProperties: false
      required: [project_id, revision, items, pending_member_count, membership_complete]
      properties:
        project_id: { $ref: '#/components/schemas/Uuid' }
        revision: { $ref: '#/components/schemas/Revision' }
        items:
          type: array
          maxItems: 256
          description: Ordered by `party_id`.
          items: { $ref: '#/components/schemas/ProjectMember' }
        pending_member_count:
          type: integer
          minimum: 0
          maximum: 256
          description: >-
            Member rows at the provider that are not linked to a Party, or whose role is not supported. These
            are not invitations.
        membership_complete:
          type: boolean
          description: Whether `pending_member_count` is 0. It says nothing about names.

    ProjectMember:
      type: object
      additionalProperties: false
      required: [party_id, roles, asserted_name, asserted_name_revision]
      properties:
        party_id: { $ref: '#/components/schemas/Uuid' }
        roles: { $ref: '#/components/schemas/Roles' }
        asserted_name:
          type: string
          nullable: true
          description: The name that the identity provider asserts, if any. Show it as text.
        asserted_name_revision:
          type: integer
          format: int64
          minimum: 1
          nullable: true
          description: >-
            The version of this Party's name, independent of the Project's `revision`. Null, and the name with
            it, while the Party has no current identity projection.

    ProjectInvitations:
      type: object
      additionalProperties: false
      required: [project_id, project_revision, read_at, items]
      properties:
        project_id: { $ref: '#/components/schemas/Uuid' }
        project_revision: { $ref: '#/components/schemas/Revision' }
        read_at:
          type: string
          format: date-time
          description: When the read finished. It claims no snapshot across the provider's pages.
        items:
          type: array
          maxItems: 256
          description: Ordered by `expires_at`, then `invitation_id`. `project_revision` does not version this list.
          items: { $ref: '#/components/schemas/ProjectInvitation' }

    ProjectInvitation:
      type: object
      additionalProperties: false
      required: [invitation_id, recipient_email, roles, state, expires_at]
      properties:
        invitation_id: { $ref: '#/components/schemas/Uuid' }
        recipient_email: { type: string, minLength: 1 }
        roles: { $ref: '#/components/schemas/Roles' }
        state: { type: string, enum: [pending] }
        expires_at: { type: string, format: date-time }

    Problem:
      type: object
      additionalProperties: false
      required: [type, title, status, code, detail]
      properties:
        type: { type: string }
        title: { type: string }
        status: { type: integer, minimum: 400, maximum: 599 }
        code:
          type: string
          description: Branch on this. `title` and `detail` are for people and may change.
          enum:
            - invalid_argument
            - unauthenticated
            - policy_acceptance_required
            - cross_site_request
            - not_found
            - method_not_allowed
            - conflict
            - too_large
            - rate_limited
            - sign_in_failed
            - stale_authority
            - unavailable
        detail: { type: string }
