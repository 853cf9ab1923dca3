package waldur

import (
	"fmt"
	"testing"

	"github.com/google/uuid"
	"github.com/stretchr/testify/require"

	"roster.internal/source-worker/internal/source"
)

var (
	administrator = source.Role{Name: source.Administrator, Supported: true}
	developer     = source.Role{Name: source.Developer, Supported: true}
)

func role(n int, name string, permissions string) string {
	return fmt.Sprintf(`{"uuid":"%s","name":%q,"permissions":[%s]}`, id(0xd, n), name, permissions)
}

func TestRolesMatchByExactNameOrUUID(t *testing.T) {
	roles := mapping(t, "PROJECT.MANAGER=project-administrator\n"+uuid.UUID(id(0xd, 1)).String()+"=developer")
	require.Equal(t, administrator, roles.of("PROJECT.MANAGER", id(0xd, 2)))
	require.Equal(t, developer, roles.of("PROJECT.renamed.LEAD", id(0xd, 1)))
	require.Equal(t, developer, roles.of("PROJECT.MANAGER", id(0xd, 1)), "the UUID wins")
	for _, name := range []string{"project.manager", "PROJECT.MANAGER ", "PROJECT.MANAGERS", "PROJECT.acme.MANAGER", source.Administrator} {
		require.Equal(t, source.Role{Name: name}, roles.of(name, source.ID{}))
	}
}

func TestTheBulkListGetsRolesThatAreMappedByUUID(t *testing.T) {
	client := serve(t, paged(300, role(1, "LEAD", ""), role(2, "TWIN", ""), role(3, "TWIN", "")))
	client.roles = mapping(t, fmt.Sprintf("%s=project-administrator,%s=developer,MEMBER=developer", id(0xd, 1), id(0xd, 2)))
	roleOf, err := client.rolesByName(t.Context(), job())
	require.NoError(t, err)
	require.Equal(t, administrator, roleOf("LEAD"))
	require.Equal(t, developer, roleOf("MEMBER"))
	require.NotContains(t, []source.Role{developer, {Name: "TWIN"}}, roleOf("TWIN"), "a name of two roles must match neither's material")
}

func TestMappedRolesThatWaldurLacksAreReported(t *testing.T) {
	client := serve(t, paged(300, role(1, "LEAD", "")))
	client.roles = mapping(t, fmt.Sprintf("LEAD=developer,LAED=developer,%s=developer,%s=developer", id(0xd, 1), id(0xd, 2)))
	unknown, err := client.UnknownRoles(t.Context(), job())
	require.NoError(t, err)
	require.Equal(t, []string{"LAED", id(0xd, 2).String()}, unknown)
}
