"""The assets that payments are made in, and the networks that carry them."""

from uuid import NAMESPACE_OID, uuid5

Row = dict[str, object]

ASSETS = {"USDT": "Tether USD", "USDC": "USD Coin", "DAI": "Dai"}
NETWORKS = {"TRON": "Tron Nile", "ETH": "Ethereum Sepolia"}
PAIRS = (("USDT", "TRON"), ("USDT", "ETH"), ("USDC", "ETH"), ("DAI", "ETH"))


def asset_network_id(symbol: str, network: str = "ETH") -> str:
    return _id(f"{symbol} on {network}")


def _id(name: str) -> str:
    return str(uuid5(NAMESPACE_OID, name))


SYMBOLS = {asset_network_id(symbol, network): symbol for symbol, network in PAIRS}
"""By `AssetNetworkId`."""

LISTS: dict[str, tuple[str, list[Row]]] = {
    "assets": (
        "assetId",
        [
            {"assetId": _id(symbol), "symbol": symbol, "name": name, "decimals": 18}
            for symbol, name in ASSETS.items()
        ],
    ),
    "networks": (
        "networkId",
        [
            {"networkId": _id(code), "code": code, "name": name, "isTestnet": True}
            for code, name in NETWORKS.items()
        ],
    ),
    "asset-networks": (
        "assetNetworkId",
        [
            {"assetNetworkId": asset_network_id(symbol, code), "assetId": _id(symbol), "networkId": _id(code)}
            for symbol, code in PAIRS
        ],
    ),
}
"""Each route's id field and rows."""
