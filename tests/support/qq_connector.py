"""A plugin with the part of the QQ connector's API that we use, in the connector's own shapes.

Some calls give OneBot's envelope, and raise on failure; others give its data, or None.
"""

import httpx
from maibot_sdk import API, MaiBotPlugin

CLIENT_URL = ""  # The rig sets it.


async def call(action, params):
    async with httpx.AsyncClient(verify=False, trust_env=False) as http:
        response = (await http.post(f"{CLIENT_URL}/{action}", json=params)).json()
    if response["status"] != "ok":
        raise RuntimeError(response["wording"])
    return response


async def data(action, **params):
    try:
        return (await call(action, params))["data"]
    except RuntimeError:
        return None


def api(name):
    return API(f"adapter.napcat.{name}", description=name, version="1", public=True)


class Connector(MaiBotPlugin):
    async def on_load(self):
        pass

    async def on_unload(self):
        pass

    async def on_config_update(self, scope, config_data, version):
        pass

    @api("action.call")
    async def any_action(self, action_name, params):
        return await call(action_name, params)

    @api("system.get_login_info")
    async def get_login_info(self):
        return await data("get_login_info")

    @api("message.get_msg")
    async def get_msg(self, message_id):
        if int(message_id) <= 0:
            raise ValueError("message_id must be positive")
        return await data("get_msg", message_id=message_id)

    @api("group.get_group_member_info")
    async def get_group_member_info(self, group_id, user_id):
        return await data("get_group_member_info", group_id=group_id, user_id=user_id)

    @api("file.get_file")
    async def get_file(self, params):
        return await call("get_file", params)

    @api("file.get_group_file_url")
    async def get_group_file_url(self, params):
        return await call("get_group_file_url", params)

    @api("file.get_private_file_url")
    async def get_private_file_url(self, params):
        return await call("get_private_file_url", params)

    @api("file.upload_group_file")
    async def upload_group_file(self, params):
        return await call("upload_group_file", params)

    @api("file.upload_private_file")
    async def upload_private_file(self, params):
        return await call("upload_private_file", params)


def create_plugin():
    return Connector()
