# pragma version ~=0.4.3
"""
@title PoolFactory
@notice Creates pools from a blueprint, for anyone.
"""


event PoolCreated:
    pool: indexed(address)
    fee: uint256


blueprint: public(immutable(address))
count: public(uint256)


@deploy
def __init__(pool_blueprint: address):
    blueprint = pool_blueprint


@external
def create_pool(token: address, fee: uint256) -> address:
    pool: address = create_from_blueprint(blueprint, token, fee)
    self.count += 1
    log PoolCreated(pool=pool, fee=fee)
    return pool
