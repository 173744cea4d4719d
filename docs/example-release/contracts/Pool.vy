# pragma version ~=0.4.3
"""
@title Pool
@notice What the factory creates. It stands for any contract that has many instances.
"""

token: public(immutable(address))
fee: public(immutable(uint256))


@deploy
def __init__(asset: address, basis_points: uint256):
    assert basis_points <= 10_000, "pool: fee too high"
    token = asset
    fee = basis_points
