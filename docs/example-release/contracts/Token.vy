# pragma version ~=0.4.3
"""
@title Token
@notice An ERC-20 with a fixed supply, all of which goes to its first holder.
"""

from ethereum.ercs import IERC20

implements: IERC20

name: public(String[32])
symbol: public(String[8])
decimals: public(constant(uint8)) = 18
totalSupply: public(uint256)
balanceOf: public(HashMap[address, uint256])
allowance: public(HashMap[address, HashMap[address, uint256]])


@deploy
def __init__(name: String[32], symbol: String[8], holder: address, supply: uint256):
    self.name = name
    self.symbol = symbol
    self.totalSupply = supply
    self.balanceOf[holder] = supply
    log IERC20.Transfer(sender=empty(address), receiver=holder, value=supply)


@external
def transfer(receiver: address, amount: uint256) -> bool:
    self._move(msg.sender, receiver, amount)
    return True


@external
def transferFrom(holder: address, receiver: address, amount: uint256) -> bool:
    self.allowance[holder][msg.sender] -= amount
    self._move(holder, receiver, amount)
    return True


@external
def approve(spender: address, amount: uint256) -> bool:
    self.allowance[msg.sender][spender] = amount
    log IERC20.Approval(owner=msg.sender, spender=spender, value=amount)
    return True


@internal
def _move(holder: address, receiver: address, amount: uint256):
    self.balanceOf[holder] -= amount
    self.balanceOf[receiver] += amount
    log IERC20.Transfer(sender=holder, receiver=receiver, value=amount)
