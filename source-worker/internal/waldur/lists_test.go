package waldur

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/stretchr/testify/require"

	"roster.internal/source-worker/internal/source"
)

func TestEveryPageIsReadOnceWhateverItsSize(t *testing.T) {
	for _, test := range []struct{ rows, size, pages int }{
		{0, 300, 1}, {300, 300, 1}, {301, 300, 2}, {95, 10, 10}, {100, 10, 10}, {source.MaxGrants, 300, 7},
	} {
		job := job()
		team, err := serve(t, paged(test.size, many(test.rows, grant)...)).Team(t.Context(), job, project)
		require.NoError(t, err)
		require.Len(t, usernames(team), test.rows)
		require.EqualValues(t, test.pages, job.Requests.Load())
	}
}

func TestAListThatGrowsAtItsEndIsWhole(t *testing.T) {
	team, err := serve(t, inTurn(paged(2, many(3, grant)...), paged(2, many(5, grant)...))).Team(t.Context(), job(), project)
	require.NoError(t, err)
	require.Len(t, usernames(team), 5)
}

func TestAnIncompleteOrMalformedTeamIsAnError(t *testing.T) {
	first := func() http.HandlerFunc { return onePage(4, true, grant(1), grant(2)) }
	row := func(old, replacement string) http.HandlerFunc { return paged(300, with(grant(1), old, replacement)) }
	for name, test := range map[string]struct {
		answer http.HandlerFunc
		want   error
	}{
		"a page vanishes":        {inTurn(first(), http.NotFound), source.ErrUnstable},
		"an earlier row goes":    {inTurn(first(), onePage(3, false, grant(4))), source.ErrUnstable},
		"a row comes twice":      {inTurn(first(), onePage(4, false, grant(2), grant(4))), source.ErrUnstable},
		"a proxy drops Link":     {onePage(4, false, grant(1), grant(2)), source.ErrUnstable},
		"an empty page has next": {onePage(4, true), source.ErrUnstable},
		"a later page fails":     {inTurn(first(), status(http.StatusForbidden, "")), source.ErrDenied},
		"pages without end":      {onePage(1, true, with(grant(1), `"uuid"`, `"other"`)), source.ErrMalformed},
		"too many rows":          {onePage(source.MaxGrants+1, true, grant(1)), source.ErrTooMany},
		"no count":               {text("[]"), source.ErrMalformed},
		"null":                   {text("null"), source.ErrMalformed},
		"an object":              {text(`{"results":[]}`), source.ErrMalformed},
		"a second value":         {onePage(0, false, "]["), source.ErrMalformed},
		"a null row":             {paged(300, "null"), source.ErrMalformed},
		"no user":                {row(`"user_uuid"`, `"other"`), source.ErrMalformed},
		"two usernames":          {row(`"user_username"`, `"user_username":"root","user_username"`), source.ErrMalformed},
		"a vast username":        {row("user-1", strings.Repeat("x", maxUsername+1)), source.ErrMalformed},
		"no role":                {row("PROJECT.MEMBER", ""), source.ErrMalformed},
		"an unreadable expiry":   {row("null", `"tomorrow"`), source.ErrMalformed},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			team, err := serve(t, test.answer).Team(t.Context(), job(), project)
			require.ErrorIs(t, err, test.want)
			require.Nil(t, team)
		})
	}
}

func TestSpellingDoesNotChangeAGrant(t *testing.T) {
	want := source.Grant{
		User: source.User{ID: id(0xe, 1), Username: "user-1"},
		Terms: source.Terms{
			Role: source.Role{Name: source.Developer, Supported: true}, Expires: time.Date(2100, 1, 1, 0, 0, 0, 0, time.UTC),
		},
	}
	expiring := func(at string) string { return with(grant(1), "null", `"`+at+`"`) }
	plain := expiring("2100-01-01T00:00:00Z")
	for _, row := range []string{
		plain,
		expiring("2100-01-01T00:00:00.000000+00:00"),
		expiring("2100-01-01T02:00:00+02:00"),
		with(plain, want.User.ID.String(), strings.ToUpper(uuid.UUID(want.User.ID).String())),
		with(plain, `"uuid"`, `"role_uuid":null,"added_later":{"a":[1]},"unread"`),
	} {
		team, err := serve(t, paged(300, row)).Team(t.Context(), job(), project)
		require.NoError(t, err, row)
		require.Equal(t, []source.Grant{want}, team, row)
	}
}

func TestAnExpiryInYearOneIsNotNever(t *testing.T) {
	team, err := serve(t, paged(300, with(grant(1), "null", `"0001-01-01T00:00:00Z"`))).Team(t.Context(), job(), project)
	require.NoError(t, err)
	require.Equal(t, time.Unix(0, 0).UTC(), team[0].Expires)
}

func TestAnInventoryLeavesOutRemovedProjectsAndRefusesForeignOnes(t *testing.T) {
	removed := with(projectJSON(2), "{", `{"is_removed":true,`)
	projects, err := serve(t, paged(300, projectJSON(1), removed)).Projects(t.Context(), job(), customer)
	require.NoError(t, err)
	require.Equal(t, []source.Project{{ID: project, Scope: customer, Name: "Project 1"}}, projects)

	_, err = serve(t, paged(300, projectJSON(1))).Projects(t.Context(), job(), id(0xc, 2))
	require.ErrorIs(t, err, source.ErrForeign)
}

func TestTheCustomersUsersMayShiftButNotGoMissingUnexplained(t *testing.T) {
	first := func() http.HandlerFunc { return onePage(4, true, user(1), user(2)) }
	for name, test := range map[string]struct {
		answer http.HandlerFunc
		users  string
		want   error
	}{
		"steady":                    {answer: paged(2, many(4, user)...), users: "1234"},
		"someone joins further up":  {answer: inTurn(first(), onePage(5, false, user(2), user(3), user(4))), users: "1234"},
		"someone leaves further up": {answer: inTurn(first(), onePage(3, false, user(4))), users: "124"},
		"a repeat hides someone":    {answer: inTurn(first(), onePage(4, false, user(2), user(4))), want: source.ErrUnstable},
		"a page vanishes":           {answer: inTurn(first(), http.NotFound), want: source.ErrUnstable},
		"no projects field":         {answer: paged(2, with(user(1), `"projects"`, `"other"`)), want: source.ErrMalformed},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var users string
			err := serve(t, test.answer).Members(t.Context(), job(), customer, func(user source.User, _ []source.Holding) {
				users += strings.TrimPrefix(user.Username, "user-")
			})
			require.ErrorIs(t, err, test.want)
			if err == nil {
				require.Equal(t, test.users, users)
			}
		})
	}
}

func readInvitations(t *testing.T, answer http.HandlerFunc, namespace uuid.UUID) ([]source.Invitation, error) {
	return serve(t, answer).Invitations(t.Context(), job(), source.Project{ID: project, Scope: customer}, namespace, time.Now())
}

func TestInvitationIDsAreStableAndScopedToTheProject(t *testing.T) {
	idIn := func(namespace uuid.UUID) uuid.UUID {
		found, err := readInvitations(t, paged(300, invitation(1)), namespace)
		require.NoError(t, err)
		return found[0].ID
	}
	one, other := uuid.New(), uuid.New()
	first := idIn(one)
	require.Equal(t, first, idIn(one))
	require.NotEqual(t, first, idIn(other))
	require.NotEqual(t, uuid.UUID(id(0xf, 1)), first)
}

func TestInvitationsAreCompleteOrAnError(t *testing.T) {
	second := func(old, replacement string) http.HandlerFunc {
		return paged(300, invitation(1), with(invitation(2), old, replacement))
	}
	shifting := func(w http.ResponseWriter, r *http.Request) {
		paged(1, invitation(1), with(invitation(2), id(0xf, 2).String(), uuid.NewString()))(w, r)
	}
	for name, test := range map[string]struct {
		answer http.HandlerFunc
		count  int
		want   error
	}{
		"several pages":             {answer: paged(2, many(5, invitation)...), count: 5},
		"one cancelled meanwhile":   {answer: inTurn(paged(2, many(5, invitation)...), paged(2, many(5, invitation)[1:]...)), count: 4},
		"the state filter ignored":  {answer: second("pending", "accepted"), count: 1},
		"expired but pending":       {answer: second("2100", "2000"), count: 1},
		"another Project's":         {answer: second(project.String(), id(0xa, 2).String()), want: source.ErrForeign},
		"one whose scope is gone":   {answer: second("scope_uuid", "other"), want: source.ErrForeign},
		"another customer's":        {answer: second(customer.String(), id(0xc, 2).String()), want: source.ErrForeign},
		"no expiry":                 {answer: second("expires", "other"), want: source.ErrMalformed},
		"a list that never settles": {answer: shifting, want: source.ErrUnstable},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			found, err := readInvitations(t, test.answer, uuid.New())
			require.ErrorIs(t, err, test.want)
			require.Len(t, found, test.count)
			require.NotContains(t, fmt.Sprint(err), id(0xf, 2).String())
		})
	}
}
