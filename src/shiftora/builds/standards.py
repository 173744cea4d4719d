"""The functions and events of common standards, which read in words with no build at hand.

A selector or a topic confirms each one's name and types. The names of its fields are the
standard's, or else OpenZeppelin's or Safe's.
"""

from collections.abc import Iterator
from functools import cache
from typing import Any

from shiftora.builds.abi import Abi, AbiEntry, AbiEvent, AbiFunction, RawLog

# An event starts with a capital, and `*` marks its indexed fields. `=` gives what a view returns,
# and `>` what a write does.
_ERC_20 = """
transfer(address to, uint256 value) > bool
transferFrom(address from, address to, uint256 value) > bool
approve(address spender, uint256 value) > bool
increaseAllowance(address spender, uint256 value) > bool
decreaseAllowance(address spender, uint256 value) > bool
name() = string; symbol() = string; decimals() = uint8; totalSupply() = uint256
balanceOf(address owner) = uint256; allowance(address owner, address spender) = uint256
Transfer(address *from, address *to, uint256 value)
Approval(address *owner, address *spender, uint256 value)
"""
_ERC_721 = """
transferFrom(address from, address to, uint256 tokenId); approve(address to, uint256 tokenId)
safeTransferFrom(address from, address to, uint256 tokenId)
safeTransferFrom(address from, address to, uint256 tokenId, bytes data)
setApprovalForAll(address operator, bool approved); ownerOf(uint256 tokenId) = address
Transfer(address *from, address *to, uint256 *tokenId)
Approval(address *owner, address *approved, uint256 *tokenId)
ApprovalForAll(address *owner, address *operator, bool approved)
"""
_ERC_4626 = """
deposit(uint256 assets, address receiver) > uint256
mint(uint256 shares, address receiver) > uint256
withdraw(uint256 assets, address receiver, address owner) > uint256
redeem(uint256 shares, address receiver, address owner) > uint256
asset() = address; totalAssets() = uint256
Deposit(address *sender, address *owner, uint256 assets, uint256 shares)
Withdraw(address *sender, address *receiver, address *owner, uint256 assets, uint256 shares)
"""
_OWNABLE = """
transferOwnership(address newOwner); acceptOwnership(); renounceOwnership()
owner() = address; pendingOwner() = address
OwnershipTransferred(address *previousOwner, address *newOwner)
OwnershipTransferStarted(address *previousOwner, address *newOwner)
"""
_ACCESS_CONTROL = """
grantRole(bytes32 role, address account); revokeRole(bytes32 role, address account)
renounceRole(bytes32 role, address account); hasRole(bytes32 role, address account) = bool
RoleGranted(bytes32 *role, address *account, address *sender)
RoleRevoked(bytes32 *role, address *account, address *sender)
RoleAdminChanged(bytes32 *role, bytes32 *previousAdminRole, bytes32 *newAdminRole)
"""
_ERC_1967 = """
upgradeTo(address newImplementation); upgradeToAndCall(address newImplementation, bytes data)
upgrade(address proxy, address implementation); changeAdmin(address newAdmin)
upgradeAndCall(address proxy, address implementation, bytes data)
Upgraded(address *implementation); BeaconUpgraded(address *beacon)
AdminChanged(address previousAdmin, address newAdmin)
Initialized(uint8 version); Initialized(uint64 version)
"""
_SAFE = """
addOwnerWithThreshold(address owner, uint256 threshold); changeThreshold(uint256 threshold)
removeOwner(address prevOwner, address owner, uint256 threshold)
swapOwner(address prevOwner, address oldOwner, address newOwner)
enableModule(address module); disableModule(address prevModule, address module)
setGuard(address guard); setModuleGuard(address moduleGuard); setFallbackHandler(address handler)
approveHash(bytes32 hashToApprove); multiSend(bytes transactions)
execTransaction(address to, uint256 value, bytes data, uint8 operation, uint256 safeTxGas, \
    uint256 baseGas, uint256 gasPrice, address gasToken, address refundReceiver, \
    bytes signatures) > bool
createProxyWithNonce(address singleton, bytes initializer, uint256 saltNonce) > address
getOwners() = address[]; getThreshold() = uint256
ChangedThreshold(uint256 threshold); SafeReceived(address *sender, uint256 value)
ApproveHash(bytes32 *approvedHash, address *owner)
ExecutionFromModuleSuccess(address *module); ExecutionFromModuleFailure(address *module)
SafeSetup(address *initiator, address[] owners, uint256 threshold, address initializer, \
    address fallbackHandler)
"""
_SAFE_SINCE_1_4 = """
AddedOwner(address *owner); RemovedOwner(address *owner)
EnabledModule(address *module); DisabledModule(address *module)
ChangedGuard(address *guard); ChangedModuleGuard(address *moduleGuard)
ChangedFallbackHandler(address *handler); ProxyCreation(address *proxy, address singleton)
ExecutionSuccess(bytes32 *txHash, uint256 payment)
ExecutionFailure(bytes32 *txHash, uint256 payment)
"""
_SAFE_1_3 = _SAFE_SINCE_1_4.replace("*", "")

_OTHERS = _ERC_4626, _OWNABLE, _ACCESS_CONTROL, _ERC_1967, _SAFE, _SAFE_SINCE_1_4, _SAFE_1_3


@cache
def standard_abi(nft: bool = False) -> Abi:
    """ERC-20 and ERC-721 share two selectors. `nft` says whose names those take."""
    tokens = (_ERC_721, _ERC_20) if nft else (_ERC_20, _ERC_721)
    return Abi(_entries("".join([*tokens, *_OTHERS])))


def standard_function(calldata: bytes, nft: bool = False) -> AbiFunction | None:
    """Only if its arguments are all that the data holds."""
    found = standard_abi(nft).function_for(calldata)
    return found if found and found.calldata(found.arguments(calldata) or ()) == calldata else None


def standard_event(log: RawLog) -> AbiEvent | None:
    """Only if its fields are all that the log holds."""
    found = standard_abi().event_for(log)
    size = 32 * len(log.topics) + len(log.data)
    return found if found and 32 * len(found.field_of_each_word(log)) == size else None


def declared_event(text: str) -> AbiEvent:
    """From a declaration such as `Upgraded(address *logic)`, where `*` marks an indexed field."""
    (entry,) = _entries(text)
    return AbiEvent(entry)


def amounts_in(entry: AbiEntry) -> list[str]:
    """The fields that count the contract's own token, whatever this ABI calls them."""
    return [entry.names[place] for place in _amount_places().get(entry.signature, ())]


@cache
def _amount_places() -> dict[str, list[int]]:
    return {
        entry.signature: [n for n, name in enumerate(entry.names) if name in ("value", "shares")]
        for entry in map(AbiEntry, _entries(_ERC_20 + _ERC_4626))
    }


def _entries(table: str) -> Iterator[dict[str, Any]]:
    for text in filter(None, table.replace("; ", "\n").splitlines()):
        name, _, rest = text.partition("(")
        listed, _, returns = rest.partition(")")
        fields = [each.split() for each in listed.split(",") if each]
        inputs = [{"name": it.lstrip("*"), "type": type_} for type_, it in fields]
        if name[0].isupper():
            marks = zip(inputs, fields, strict=True)
            marked = [each | {"indexed": it.startswith("*")} for each, (_, it) in marks]
            yield {"type": "event", "name": name, "inputs": marked}
        else:
            outputs = [{"type": type_} for type_ in returns.split()[1:]]
            view = {"stateMutability": "view"} if "=" in returns else {}
            yield {"type": "function", "name": name, "inputs": inputs, "outputs": outputs, **view}
