"""Both MCP transports, with the official SDK as the client."""

import asyncio
import json
import subprocess

import pytest
from conftest import BUG, ERROR, TERRATA, lock_file
from mcp.client.stdio import stdio_client

from mcp import Client, StdioServerParameters


@pytest.fixture(params=["stdio", "stdio to a server", "http"])
def transport(request, env, server):
    if request.param == "http":
        return f"{server}/mcp"
    flags = [] if request.param == "stdio" else ["--server", server]
    return stdio_client(StdioServerParameters(command=TERRATA, args=["mcp", *flags], env=env))


async def use_every_tool(client):
    async def call(tool, **arguments):
        result = await client.call_tool(tool, arguments)
        assert not result.is_error, result.content
        assert json.loads(result.content[0].text) == result.structured_content
        return result.structured_content

    tools = {tool.name: tool for tool in (await client.list_tools()).tools}
    assert sorted(tools) == ["check_upgrade", "get_bug", "match_error", "search_bugs"]
    assert all(tool.annotations.read_only_hint for tool in tools.values())
    assert "`rerun`" in tools["match_error"].description

    answer = await call("match_error", text=f"acme_disk.payroll: Creating...\n{ERROR}", lock_file=lock_file("1.3.0"))
    assert (answer["rerun"]["safety"], answer["rerun"]["tainted"]) == ("unsafe", ["acme_disk.payroll"])
    assert answer["diagnostics"][0]["matches"][0]["verdict"] == "affected"
    found = await call("search_bugs", query="disk size", provider="")
    assert [(bug["id"], bug["fixed_in"]) for bug in found["bugs"]] == [("acme-size", "1.4.0")]
    bug = await call("get_bug", id="acme-size", provider_version="v1.4")
    assert (bug["verdict"], bug["workarounds"]) == ("fixed", BUG["workarounds"])
    upgrade = await call("check_upgrade", provider="example/acme", to="1.3.0", **{"from": "1.1.0"})
    assert [finding["id"] for finding in upgrade["findings"]] == ["acme-size"]

    for tool, arguments, cause in [
        ("match_error", {"text": " "}, "empty"),
        ("match_error", {"text": ERROR, "provider_version": "latest"}, "latest"),
        ("get_bug", {"id": "acme-nothing"}, "no bug acme-nothing"),
        ("check_upgrade", {"provider": "acme", "from": "~> 1", "to": "2"}, "~> 1"),
    ]:
        refusal = await client.call_tool(tool, arguments)
        assert refusal.is_error and cause in refusal.content[0].text


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_an_agent_can_use_every_tool(transport, mode):
    async def session():
        async with Client(transport, mode=mode) as client:
            await use_every_tool(client)

    asyncio.run(session())


def test_a_long_session_lets_others_write_and_sees_it(env):
    async def session():
        async with Client(stdio_client(StdioServerParameters(command=TERRATA, args=["mcp"], env=env))) as client:
            assert (await client.call_tool("get_bug", {"id": "acme-later"})).is_error
            later = json.dumps(BUG | {"id": "acme-later"})
            command = [TERRATA, "import", "records", "-"]
            await asyncio.to_thread(subprocess.run, command, input=later, text=True, env=env, check=True)
            assert not (await client.call_tool("get_bug", {"id": "acme-later"})).is_error

    asyncio.run(session())
