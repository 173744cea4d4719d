# pragma version ~=0.4.3
"""
@title Vault
@notice Holds one token for its depositors, up to a cap that its owner sets.
"""

from ethereum.ercs import IERC20


event Deposited:
    account: indexed(address)
    amount: uint256
    unlocks: uint256


event Withdrawn:
    account: indexed(address)
    amount: uint256


event CapSet:
    cap: uint256


event OwnershipTransferred:
    previous: indexed(address)
    owner: indexed(address)


LOCK: constant(uint256) = 86_400

token: public(immutable(IERC20))
owner: public(address)
cap: public(uint256)
total: public(uint256)
deposits: public(HashMap[address, uint256])
unlocks: public(HashMap[address, uint256])


@deploy
def __init__(asset: IERC20, owner: address):
    token = asset
    self.owner = owner


@external
def deposit(amount: uint256):
    assert self.total + amount <= self.cap, "vault: over the cap"
    self.total += amount
    self.deposits[msg.sender] += amount
    self.unlocks[msg.sender] = block.timestamp + LOCK
    assert extcall token.transferFrom(msg.sender, self, amount), "vault: transfer failed"
    log Deposited(account=msg.sender, amount=amount, unlocks=block.timestamp + LOCK)


@external
def withdraw(amount: uint256):
    assert block.timestamp >= self.unlocks[msg.sender], "vault: locked"
    self.total -= amount
    self.deposits[msg.sender] -= amount
    assert extcall token.transfer(msg.sender, amount), "vault: transfer failed"
    log Withdrawn(account=msg.sender, amount=amount)


@external
def set_cap(cap: uint256):
    assert msg.sender == self.owner, "vault: not the owner"
    self.cap = cap
    log CapSet(cap=cap)


@external
def transfer_ownership(owner: address):
    assert msg.sender == self.owner, "vault: not the owner"
    log OwnershipTransferred(previous=self.owner, owner=owner)
    self.owner = owner
