openapi: 3.0.3
info:
  title: Roster members and invitations
  version: 1.0.0
  description: >-
    The members and invitations reads on their own, for building a frontend ahead of a deployment. Their shapes
    equal those of the full document.
servers:
  - url: /
tags:
  - name: projects
    description: Reads of Projects. All need the current policy to be accepted.

paths:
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
